"""Runs the code of a checkout in the lab, and collects what it stores and returns."""

import json
import shutil
import subprocess
import sys

from lab.kube import KubeLab
from lab.proxy import FaultProxy
from lab.slurm import VERSIONS, SlurmLab
from releases.interface import key_paths
from support import every_leak
from support.daemonsets import daemonset
from support.dispatching import HeadNode
from support.running import result_of, run_playbook, start_module
from support.scene import NO_SUCH_UID, Scene

OWNERS = (
    f"pod:prod/ci/runner-41/{NO_SUCH_UID}",
    "heartbeat:/scratch/ci/alive",
    "jenkins:team/train%20nightly/42",
    "run:airflow/train-2026-03-01T00:00:00+00:00",
)
WORKSPACES = ["/scratch/ci/train-42", "/scratch/ci/cache 42"]
AGENT = "slurm-42"
_KEYS_OF_ANSIBLE = ("invocation", "failed", "msg", "exception", "diff", "changed", "warnings")


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


class Sampler:
    def __init__(self, root, folder):
        self.root, self.folder = root, folder
        self.result_keys = {}

    def collect(self):
        self._ledger()
        self._reports()
        self._saved_daemonset()
        write_json(self.folder / "result_keys.json", self.result_keys)

    def _run(self, module, options, env):
        result = result_of(start_module(module, options, env, root=self.root))
        assert not result.failed, result
        return result

    def _note_keys(self, module, result):
        own = {key: value for key, value in result.items() if key not in _KEYS_OF_ANSIBLE}
        self.result_keys[module] = sorted(key_paths(own))

    def _ledger(self):
        """For each form of owner, a record and a job's comment from the module, and the same from the wrapper."""
        made = []
        with SlurmLab(VERSIONS[-1], cloud_nodes=0) as slurm:
            head = HeadNode(slurm, "release")
            wrapper = [sys.executable, self.root / "roles/slurm_dispatch/files/noleak-sbatch", "--parsable", "--hold"]
            for owner in OWNERS:
                given = {"owner": owner, "workspaces": WORKSPACES, "jenkins_agent": AGENT}
                options = head.options(**given, attempt="1")
                job = slurm.submit("--hold", "--comment", self._run("slurm_dispatch", options, slurm.env())["comment"])
                self._run("slurm_dispatch", {**options, "job_id": job}, slurm.env())
                made.append({"written_by": "module", **given, "job_id": int(job)})

                env = head.wrapper_env(owner, WORKSPACES=":".join(WORKSPACES), JENKINS_AGENT=AGENT)
                job = subprocess.check_output([*wrapper, f"--chdir={head.folder}", "--wrap=true"], env=env)
                made.append({"written_by": "wrapper", **given, "job_id": int(job)})
            for each in made:
                each["comment"] = slurm.run("squeue", "--noheader", f"--jobs={each['job_id']}", "--format=%k").strip()
            (self.folder / "ledger").mkdir()
            for path in head.ledger.iterdir():
                shutil.copyfile(path, self.folder / "ledger" / path.name)
        write_json(self.folder / "dispatched.json", made)

    def _reports(self):
        """An audit and then a cleanup, so that noleak.prom has every metric."""
        with KubeLab(kubelets="none", controllers=False, prepare=every_leak.install_kinds) as lab:
            scene, reports = Scene(lab), lab.dir / "reports"
            scene.pod("orphan", gpus=8, annotations=scene.gone_owner())
            finished = scene.job("finished")
            scene.pod("worker", gpus=4, owners=[finished])
            scene.finish(finished, "Failed")
            variables = {"noleak_min_age": 0, "noleak_report_dir": reports}
            for playbook in ("audit", "cleanup"):
                done = run_playbook(f"noleak.cluster.{playbook}", env=lab.env(), variables=variables, cwd=self.root)
                assert done.returncode == 0, done.stdout
                (self.folder / playbook).mkdir()
                for name in ("report.json", "noleak.prom"):
                    shutil.copyfile(reports / name, self.folder / playbook / name)

            scene.pod("again", gpus=8, annotations=scene.gone_owner())
            with FaultProxy(lab) as proxy:
                # With a failed read, `unknown` has an entry too.
                proxy.inject("GET", "/jobsets", status=403)
                env = {**lab.env(), "KUBECONFIG": str(proxy.kubeconfig)}
                result = result_of(start_module("orphan_sweep", {"min_age": 0, "gangs": True}, env, root=self.root))
            assert result["findings"] and result["unknown"], result
            self._note_keys("orphan_sweep", result)

    def _saved_daemonset(self):
        """The ConfigMap that a redeploy by name leaves if it is killed, and the DaemonSet that it was made from."""
        with KubeLab(kubelets="stand-in", nodes=1) as lab, FaultProxy(lab) as proxy:
            scene = Scene(lab)
            definition = daemonset(scene.namespace)
            lab.api.create(definition)
            scene.await_running(1)
            options = {"name": "validator", "namespace": scene.namespace, "state": "redeployed"}
            result = self._run("daemonset_redeploy", options, {**lab.env(), "KUBECONFIG": str(proxy.kubeconfig)})
            self._note_keys("daemonset_redeploy", result)
            (saving,) = (each for each in proxy.requests if each.method == "POST" and "/configmaps" in each.path)
        write_json(self.folder / "saved_daemonset.json", {"daemonset": definition, "configmap": saving.json()})
