"""How `make test-kind` chooses a Docker and cleans up. The scenario itself runs in that target, not here."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab import cgroups
from lab.cache import cached, contents
from lab.kind import lab as kind_lab
from lab.wait import until
from support import kind_scenario
from support.processes import inheriting
from support.running import ROOT

NO_DAEMON = "echo 'Cannot connect to the Docker daemon.' >&2; exit 1"
needs_lab = pytest.mark.skipif(bool(kind_lab.obstacle()), reason="needs root on Debian with cgroup v1")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes shell scripts into the only folder on PATH, so that no test reaches the machine's own Docker."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("scripts", "is_v2", "causes"),
    [
        ({}, False, ["PATH has no kind and no docker", "they need root"]),
        ({"kind": "", "docker": NO_DAEMON}, True, ["Cannot connect to the Docker daemon", "has cgroup v2"]),
    ],
)
def test_without_any_docker_it_names_both_causes_and_the_way_out(install, monkeypatch, capsys, scripts, is_v2, causes):
    install(**scripts)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(cgroups, "is_v2", lambda: is_v2)
    assert kind_scenario.main([]) == 1
    said = capsys.readouterr().err
    assert all(words in said for words in [*causes, "Install Docker and kind"]), said


def test_the_lab_refuses_a_node_image_that_it_cannot_pull(install, monkeypatch, capsys):
    monkeypatch.setattr(kind_lab, "obstacle", lambda: None)
    monkeypatch.setenv("NOLEAK_KIND_IMAGE", "example.com/node:1")
    assert kind_scenario.main([]) == 1
    assert "NOLEAK_KIND_IMAGE is example.com/node:1" in capsys.readouterr().err


@pytest.fixture
def users_docker(install, tmp_path, monkeypatch):
    """Returns the log of a script that takes Molecule's place."""
    install(kind="", docker="", kubectl="")
    monkeypatch.setattr(kind_scenario, "MOLECULE", str(tmp_path / "molecule"))
    monkeypatch.setattr(kind_scenario.collection_image, "base_layer", lambda: None)
    return tmp_path / "log"


def test_the_users_docker_comes_first_and_gets_the_chosen_image(users_docker, install, monkeypatch, capsys):
    install(molecule=f'echo "$* $NOLEAK_KIND_IMAGE" >>{users_docker}; exit 3')
    monkeypatch.setenv("NOLEAK_KIND_IMAGE", "example.com/node:1")
    assert kind_scenario.main(["--fetch"]) == 0 and not users_docker.exists()
    assert kind_scenario.main([]) == 3
    assert users_docker.read_text() == "test --scenario-name kind example.com/node:1\n"
    assert "Using your Docker and kind" in capsys.readouterr().out


def test_an_interrupted_run_deletes_its_cluster_from_the_users_docker(users_docker, install):
    interrupt = "/bin/sleep 1; kill -INT $PPID; /bin/sleep 60"
    install(molecule=f'echo "$1" >>{users_docker}; if [ "$1" = test ]; then {interrupt}; fi')
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert kind_scenario.main([]) == 130
    finally:
        signal.signal(signal.SIGINT, previous)
    assert users_docker.read_text().split() == ["test", "destroy"]


def test_an_edited_file_of_a_recipe_builds_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NOLEAK_CACHE_DIR", str(tmp_path / "cache"))
    source, built = tmp_path / "node/etc/unit", []
    source.parent.mkdir(parents=True)
    for text in ("old", "old", "new"):
        source.write_text(text)
        cached("node", contents(tmp_path / "node"), lambda folder: built.append(source.read_text()))
    assert built == ["old", "new"]


OWNER = """
from lab import image, objects, programs
from lab.kind.lab import KindLab
from support import kind_scenario

kind_scenario.exit_on_signals()
with KindLab() as lab:
    image.write_image(programs.debian_with_docker() / "usr/bin/busybox", lab.dir / "image.tar")
    lab.docker("load", "--input", lab.dir / "image.tar")
    lab.docker("run", "--detach", "--network=kind", f"--env=KIND_LAB={lab.dir}", objects.IMAGE)
    script = 'setsid sleep 600 & echo "$KIND_LAB" $(cd /proc/$$/ns; readlink net mnt pid); wait'
    kind_scenario.run(lab.command("sh", "-c", script), {**lab.env(), "KIND_LAB": str(lab.dir)})
"""


@needs_lab
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_labs_docker_has_its_own_namespaces_and_leaves_nothing(ending):
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
    with subprocess.Popen([sys.executable, "-c", OWNER], env=env, stdout=subprocess.PIPE, text=True) as owner:
        try:
            folder, *namespaces = owner.stdout.readline().split()
            state = Path(folder)
            groups = [hierarchy.parent / state.name for hierarchy in cgroups.hierarchies()]
            assert len(namespaces) == 3
            assert not {os.readlink(link) for link in Path("/proc/self/ns").iterdir()} & set(namespaces)
            assert any("sleep 3600" in command for command in inheriting("KIND_LAB", state).values())
            assert all(group.exists() for group in groups)
        finally:
            owner.send_signal(ending)

    until(lambda: not state.exists(), "the state folder to go")
    assert not inheriting("KIND_LAB", state) and not any(group.exists() for group in groups)
