"""The collection as users install it, on the oldest and the newest ansible-core."""

import base64
import shutil
import subprocess

import pytest
import yaml

from lab.programs import python39
from lab.slurm import VERSIONS
from support.packages import controller
from support.running import ROOT, playbook_env
from support.slurm_scene import SlurmScene

FOR_DEVELOPERS = {"tests", "molecule", "collections", "__pycache__", "Makefile", "ansible.cfg"}


@pytest.fixture(scope="module")
def slurm():
    with SlurmScene.started(VERSIONS[-1], nodes=0, cloud_nodes=1) as scene:
        yield scene


def from_archive(run, folder):
    run("ansible-galaxy", "collection", "build", ROOT, "--output-path", folder)
    (archive,) = folder.glob("noleak-cluster-*.tar.gz")
    return archive


def from_git(run, folder):
    """A repository of the checkout as it is, committed or not."""
    repository = folder / "repository"
    for name in run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if name and (ROOT / name).exists():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name, follow_symlinks=False)
    for words in (["init"], ["add", "."], ["commit", "--message=All"]):
        run("git", "-C", repository, "-c", "user.name=Lab", "-c", "user.email=lab@example.com", *words)
    return f"git+file://{repository}"


@pytest.mark.parametrize(("source", "ansible"), [(from_archive, "oldest"), (from_git, "newest")])
def test_it_installs_and_sweeps_away_from_the_checkout(scene, slurm, tmp_path, source, ansible):
    env = {key: value for key, value in playbook_env(scene.lab.env()).items() if not key.startswith("GIT_")}
    env.update(HOME=str(tmp_path), PATH=f"{controller(ansible)}:{env['PATH']}")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stdout + done.stderr
        # 2.16.20 warns about its own task that checks a role's arguments.
        assert ansible == "oldest" or "DEPRECATION" not in done.stderr, done.stderr
        return done.stdout

    run("ansible-galaxy", "collection", "install", "--offline", source(run, tmp_path))

    installed = tmp_path / ".ansible/collections/ansible_collections/noleak/cluster"
    names = {path.name for path in installed.rglob("*")}
    assert {name for name in names if name in FOR_DEVELOPERS or name.startswith(".") or name.endswith(".pyc")} == set()
    assert all((role / "meta/argument_specs.yml").is_file() for role in (installed / "roles").iterdir())

    leak, alive = scene.pod("leak", gpus=8, annotations=scene.gone_owner()), scene.pod("alive", gpus=8)
    slurm.give_address(1)
    (tmp_path / "ledger").mkdir()
    cluster = {"noleak_kubeconfig": str(scene.lab.kubeconfig), "noleak_namespaces": [scene.namespace]}
    head = {"ansible_connection": "local", "ansible_python_interpreter": str(python39())}
    head.update(noleak_slurm_bin_dir=str(slurm.lab.bin), noleak_ledger_dir=str(tmp_path / "ledger"))
    groups = {"kubernetes_clusters": {"hosts": {"lab": cluster}}, "slurm_head_nodes": {"hosts": {"head": head}}}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump(groups))

    variables = ("-e", "noleak_min_age=0", "-e", f"noleak_report_dir={tmp_path}/reports")
    for playbook, *flags in (["audit"], ["cleanup", "--check"]):
        planned = run("ansible-playbook", f"noleak.cluster.{playbook}", "-i", "hosts.yml", *flags, *variables)
        assert "Would free 8 nvidia.com/gpu" in planned and scene.untouched(leak) and slurm.has_address(1)
    output = run("ansible-playbook", "noleak.cluster.cleanup", "-i", "hosts.yml", *variables)

    assert "Freed 8 nvidia.com/gpu" in output
    assert (scene.gone(leak), scene.untouched(alive), slurm.has_address(1)) == (True, True, False)
    # Its template has to be in the package.
    assert (tmp_path / "reports/report.html").is_file()


@pytest.mark.parametrize("ansible", ["oldest", "newest"])
def test_secrets_are_masked_and_names_are_not(scene, tmp_path, ansible):
    lab, pod = scene.lab, scene.pod("lab-leak", gpus=8, annotations=scene.gone_owner())
    inline = yaml.safe_load(lab.kubeconfig.read_text())
    packed = base64.b64encode(lab.kubeconfig.read_bytes()).decode()
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh"}
    plugin["args"] = ["-c", 'echo "$CLOUD_SECRET $1 refused" >&2; exit 3', "sh", "--client-secret=flag-secret"]
    plugin["env"] = [{"name": "CLOUD_SECRET", "value": "plugin-secret"}]
    proxy = {"noleak_kubeconfig": str(lab.kubeconfig), "noleak_no_proxy": "127.0.0.1", "noleak_skip": ["owner_gone"]}
    hosts = {
        "inline": {"noleak_kubeconfig": inline},
        "proxied": {**proxy, "noleak_proxy": "http://ann:proxy-secret@127.0.0.1:1"},
        "invalid": {**proxy, "noleak_proxy": "http://ann:other-secret@127.0.0.1:1", "noleak_concurrency": "many"},
        "packed": {"noleak_kubeconfig": packed},
        "misplaced": {"noleak_context": packed},
        "nested": {**proxy, "vars": {"noleak_min_age": "1h"}},
        "missing": {"noleak_kubeconfig": "/no/such/file"},
        "undefined": {"noleak_kubeconfig": {**inline, "current-context": "{{ typo }}"}},
        "plugin": {"noleak_kubeconfig": {**inline, "users": [{**inline["users"][0], "user": {"exec": plugin}}]}},
    }
    shared = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0, "noleak_report_dir": str(tmp_path)}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"kubernetes_clusters": {"hosts": hosts, "vars": shared}}))
    env = {**playbook_env(lab.env()), "ANSIBLE_INJECT_INVOCATION": "1"}

    command = [controller(ansible) / "ansible-playbook", "cleanup.yml", "-i", tmp_path / "hosts.yml", "-vvvv"]
    done = subprocess.run(command, cwd=ROOT, env=env, input="", capture_output=True, text=True, timeout=200)

    output, report = done.stdout + done.stderr, (tmp_path / "report.json").read_text()
    assert scene.gone(pod) and f"inline ({lab.server})" in output and f"{scene.namespace}/lab-leak" in output, output
    assert "There is no kubeconfig at /no/such/file" in output and "'typo' is undefined" in output
    assert "context holds the content of a kubeconfig" in report and "noleak_min_age under vars" in report
    assert "http://ann:" in output and "refused" in report
    secrets = (lab.token, packed[:60], packed[-60:], "proxy-secret", "other-secret", "plugin-secret", "flag-secret")
    assert [secret for secret in secrets if secret in output + report] == []
