"""The collection as users install it, on the oldest and the newest ansible-core."""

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
    output = run("ansible-playbook", "noleak.cluster.cleanup", "-i", "hosts.yml", *variables)

    assert "Freed 8 nvidia.com/gpu" in output
    assert (scene.gone(leak), scene.untouched(alive), slurm.has_address(1)) == (True, True, False)
    # Its template has to be in the package.
    assert (tmp_path / "reports/report.html").is_file()
