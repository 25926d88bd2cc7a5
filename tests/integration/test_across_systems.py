"""Slurm jobs that belong to pods, and Kubernetes objects that belong to runs and builds."""

import subprocess

import pytest
import yaml

from lab.programs import python39
from lab.slurm import VERSIONS
from lab.wait import until
from support.packages import controller
from support.running import ROOT, playbook_env, run_playbook
from support.scene import KEEP, NO_SUCH_UID, OWNER, Scene, conditions, in_seconds, owner_mark


def inventory(tmp_path, head, clusters, **variables):
    own = {"ansible_connection": "local", "ansible_python_interpreter": str(python39())}
    own.update(
        noleak_slurm_bin_dir=str(head.slurm.bin),
        noleak_ledger_dir=str(head.ledger),
        noleak_workspace_roots=[str(head.root)],
    )
    groups = {"slurm_head_nodes": {"hosts": {"head": own}}, "kubernetes_clusters": {"hosts": clusters}}
    path = tmp_path / "hosts.yml"
    path.write_text(yaml.safe_dump({"all": {"children": groups, "vars": {"noleak_min_age": 0, **variables}}}))
    return path


def cluster_of(scene):
    return {"noleak_kubeconfig": str(scene.lab.kubeconfig), "noleak_namespaces": [scene.namespace]}


def run_on(ansible, scene, *arguments):
    """The output of a playbook on the oldest or the newest ansible-core."""
    command, env = [controller(ansible) / "ansible-playbook", *arguments], playbook_env(scene.lab.env())
    done = subprocess.run(command, cwd=ROOT, env=env, input="", capture_output=True, text=True, timeout=200)
    return done.stdout + done.stderr


def test_one_cleanup_frees_the_job_workspace_and_agent_of_a_killed_dispatcher(live, head, jenkins, tmp_path):
    pods, jobs, workspaces = {name: live.pod(name) for name in ("killed", "working")}, {}, {}
    live.await_running(2)
    for name, pod in pods.items():
        workspaces[name] = head.workspace(name)
        env = head.wrapper_env(
            owner_mark(pod, "ci")[OWNER], WORKSPACES=workspaces[name], JENKINS_AGENT=jenkins.agent(f"slurm-{name}")
        )
        command = head.wrapper_command("--parsable", "--gres=gpu:1", "--wrap", "sleep 600")
        jobs[name] = subprocess.check_output(command, env=env, text=True).strip()
    strangers = [head.submit(f"pod:{cluster}/ns/name/{NO_SUCH_UID}") for cluster in ("unreachable", "unlisted")]
    live.api.delete(pods["killed"], grace=0)
    until(lambda: head.states(jobs["killed"]) == ["RUNNING"])
    clusters = {"ci": cluster_of(live), "unreachable": {"noleak_kubeconfig": str(tmp_path / "missing")}}

    done = run_playbook(
        "cleanup.yml", "-i", inventory(tmp_path, head, clusters, noleak_jenkins=jenkins.options()), env=live.lab.env()
    )

    assert (head.states(jobs["killed"]), workspaces["killed"].exists()) == ([], False), done.stdout
    assert (list(jenkins.agents), len(list(head.ledger.iterdir()))) == (["slurm-working"], 1)
    assert workspaces["working"].exists()
    assert all(head.states(job) == ["RUNNING"] for job in (jobs["working"], *strangers))
    assert f"pod ci/{live.namespace}/killed does not exist" in done.stdout
    assert "'pod:unlisted/ns/name/" in done.stdout
    failed = sorted(line.split("[")[1].split("]")[0] for line in done.stdout.splitlines() if line.startswith("fatal:"))
    assert (done.returncode, failed) == (2, ["head", "unreachable"])


@pytest.mark.parametrize("queue_lab", VERSIONS[-1:], indirect=True)
@pytest.mark.parametrize("ansible", ["oldest", "newest"])
def test_a_users_own_playbook_passes_a_large_answer_from_owners_yml_to_the_role(scene, head, tmp_path, ansible):
    jobs = [head.submit(owner_mark(scene.pod("working"), "ci")[OWNER]), head.submit(f"pod:other/ns/a/{NO_SUCH_UID}")]
    dead = head.submit(f"pod:ci/{scene.namespace}/gone/{NO_SUCH_UID}")
    for number in range(1200):
        head.record(f"record-{number}", f"pod:ci/{scene.namespace}/{'n' * 240}-{number}/{NO_SUCH_UID}")
    slurm = {"target": "slurm", "slurm_bin_dir": str(head.slurm.bin), "ledger_dir": str(head.ledger)}

    def role(tasks_from, **options):
        imported = {"name": "noleak.cluster.orphan_sweep", "tasks_from": tasks_from}
        return {"import_role": imported, "vars": {f"orphan_sweep_{name}": value for name, value in options.items()}}

    # One host stands for the head node and for two clusters. The second fails with text that looks like a template.
    tasks = [
        role("owners", **slurm),
        role("owners", cluster_name="ci", namespaces=[scene.namespace]),
        role("owners", cluster_name="other", context="{{ '{' ~ '{ 6 * 7 }' ~ '}' }}"),
        {"assert": {"that": "__orphan_sweep_lookups[1].fates | to_json | length > 700000"}},
        role("main", **slurm, min_age=0, max_owners=2000, max_fleet_percent=100),
    ]
    (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))

    output = run_on(ansible, scene, tmp_path / "play.yml")

    assert head.states(dead) == [] and all(head.states(job) for job in jobs), output
    assert "no context '{{ 6 * 7 }}'" in output


@pytest.mark.parametrize("queue_lab", VERSIONS[-1:], indirect=True)
@pytest.mark.parametrize("ansible", ["oldest", "newest"])
def test_a_job_stays_if_its_clusters_name_leads_to_the_server_of_another(scene, head, tmp_path, ansible):
    job = head.submit(f"pod:ci/{scene.namespace}/elsewhere/{NO_SUCH_UID}")
    hosts = inventory(tmp_path, head, {"ci": cluster_of(scene), "prod": cluster_of(scene)})

    output = run_on(ansible, scene, "cleanup.yml", "-i", hosts)

    assert "ci and prod both reach" in output and head.states(job) == ["RUNNING"], output


def test_a_pod_has_ended_only_when_it_cannot_be_running(scene, proxy):
    node = scene.api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"generateName": "lost-"}})
    scene.api.set_status(node, {"conditions": [{**conditions("Ready")[0], "status": "Unknown"}]})
    on_lost_node = {"node": node["metadata"]["name"], "grace": 30}
    running = {"running": {"startedAt": in_seconds(0)}}
    pods = {
        "finished": scene.finish(scene.pod("finished"), "Failed"),
        "deleted": scene.pod("deleted"),
        "kept": scene.finish(scene.pod("kept", annotations={KEEP: "true"})),
        "running": scene.pod("running"),
        "evicted": scene.pod("evicted", **on_lost_node),
        "given-up": scene.set_container(scene.pod("given-up", **on_lost_node), running, phase="Failed"),
        "retried": scene.finish(scene.pod("retried", owners=[scene.job("job")]), "Failed"),
        "misnamed": {
            "metadata": {**Scene(scene.lab).pod("real")["metadata"], "namespace": scene.namespace, "name": "x"}
        },
    }
    scene.api.delete(pods["deleted"])
    scene.api.delete(pods["evicted"])
    names = {owner_mark(pod, "ci")[OWNER]: name for name, pod in pods.items()}

    def states():
        result = scene.run("owner_info", via=proxy, cluster_name="ci", owners=list(names))
        return {names[owner]: fate["state"] for owner, fate in result["fates"].items()}

    assert states() == {**dict.fromkeys(pods, "alive"), "finished": "ended", "deleted": "ended", "kept": "kept"}
    proxy.inject(path=r"/pods\?", status=404)
    assert (states()["deleted"], states()["misnamed"]) == ("unknown", "unknown")


def test_pods_of_runs_and_builds_go_when_those_have_ended(scene, jenkins):
    marks = {"run-over": "run:airflow/dag/2", "run-live": "run:airflow/dag/3", "run-other": "run:gitlab/1"}
    marks.update(
        {"build-over": "jenkins:a/b/1", "build-live": jenkins.build("a/b", 2), "beat": "heartbeat:/etc/passwd"}
    )
    pods = {name: scene.pod(name, annotations={OWNER: mark}) for name, mark in marks.items()}
    jenkins.build("a/b", 1, "ABORTED")
    options = {"jenkins": jenkins.options(), "live_runs": {"airflow": ["dag/3"]}}

    jenkins.faults = {"": 403}
    first = scene.sweep(**options)
    assert (first.failed, first.outcomes["run-over"]) == (True, ("owner_gone", "done"))
    assert scene.untouched(pods["build-over"])
    jenkins.faults = {}

    assert scene.sweep(**options).outcomes == {
        "build-over": ("owner_finished", "done"),
        **dict.fromkeys(["run-other", "beat"], ("owner_unknown", "reported")),
    }
    assert scene.untouched(pods["run-live"], pods["build-live"])


def test_finalize_releases_all_that_one_owner_holds_at_once_and_nothing_else(scene, head, jenkins, tmp_path):
    owner, other = jenkins.build("train", 7), "run:ci/dead"
    pods = [scene.pod("own", annotations={OWNER: owner}), scene.pod("leak-of-another", annotations=scene.gone_owner())]
    jobs = [head.submit(owner), head.submit(other), head.submit(owner, words=f"noleak-owner={other}")]
    workspaces = [head.workspace("own"), head.workspace("other")]
    head.record("own", owner, workspaces[0])
    head.record("other", other, workspaces[1])
    clusters = {"ci": cluster_of(scene), "unreachable": {"noleak_kubeconfig": str(tmp_path / "missing")}}
    hosts = inventory(tmp_path, head, clusters, noleak_min_age="1h", noleak_live_runs={"ci": ["live"]})

    def finalize(**variables):
        return run_playbook("noleak.cluster.finalize", "-i", hosts, env=scene.lab.env(), variables=variables)

    without_owner = finalize()
    assert (without_owner.returncode, "owner is blank" in without_owner.stdout) == (2, True)
    done = finalize(noleak_owner=owner, noleak_fail_on="never")

    assert (done.returncode, "There is no kubeconfig" in done.stdout) == (0, True), done.stdout
    assert (scene.gone(pods[0]), head.states(jobs[0]), workspaces[0].exists()) == (True, [], False)
    assert (scene.untouched(pods[1]), head.states(jobs[1]), head.states(jobs[2])) == (True, ["RUNNING"], ["RUNNING"])
    assert workspaces[1].exists()


def test_finalizing_takes_work_that_is_still_queued(scene, proxy):
    own, other = (scene.job(f"queued-{run}", annotations={OWNER: f"run:ci/{run}"}) for run in (7, 70))
    for job in (own, other):
        scene.api.patch(job, {"spec": {"suspend": True}})
    proxy.inject(path="/jobs", status=403)

    assert scene.sweep(owner="run:ci/7", via=proxy).failed and scene.untouched(own)
    assert scene.sweep(owner="run:ci/7").outcomes == {"queued-7": ("owner_finalized", "done")}
    assert scene.gone(own) and scene.untouched(other)
