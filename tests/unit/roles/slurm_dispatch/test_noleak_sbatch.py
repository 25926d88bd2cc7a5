"""The parts of noleak-sbatch that need no Slurm."""

import os
import runpy
import subprocess
import sys

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import (
    JenkinsBuild,
    controller_of_caller,
    parse_owner,
)

from support.dispatching import LIVE, WRAPPER

wrapper = runpy.run_path(str(WRAPPER))


@pytest.mark.parametrize(
    ("text", "workspaces"),
    [
        ("/x/a:/x/b:", ["/x/a", "/x/b"]),
        ("a:b:/x/c", ["./a", "./b", "/x/c"]),
        ("/x/d:v2", ["/x/d/", "./v2/"]),
        ("/x/a:/x/12:30::00/out:/x/b", ["/x/a", "/x/12/", "./30/", "./00/out/", "/x/b"]),
        ("exists:v2", ["./exists/", "./v2/"]),
    ],
)
def test_pieces_that_may_be_one_path_get_a_warning_and_a_slash(text, workspaces, tmp_path, monkeypatch, capsys):
    (tmp_path / "exists:v2").mkdir()
    monkeypatch.chdir(tmp_path)

    assert [path.replace(str(tmp_path), ".") for path in wrapper["split_workspaces"](text)] == workspaces
    assert capsys.readouterr().err.count("with a colon") == sum(path.endswith("/") for path in workspaces)


def test_the_sweep_and_the_wrapper_give_each_unusable_jenkins_url_the_same_name_of_its_own(monkeypatch):
    names = []
    for url in ("staging.example", "me:secret@staging.example/", "https://ci.example/team@a/"):
        monkeypatch.setenv("JENKINS_URL", url)
        names.append(name := wrapper["controller_of_this_build"]())
        assert name == controller_of_caller(JenkinsBuild("a", 7)) == parse_owner(f"jenkins:a/7@{name}").controller
        assert name.endswith(".invalid")
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(("owner", "workspaces"), [("run:ci/None", 0), (LIVE, 65)])
def test_the_wrapper_refuses_what_the_sweep_could_not_use(owner, workspaces, tmp_path):
    env = {"PATH": os.defpath, "NOLEAK_SBATCH": "true", "NOLEAK_LEDGER_DIR": str(tmp_path), "NOLEAK_OWNER": owner}
    env["NOLEAK_WORKSPACES"] = ":".join(f"/scratch/{number}" for number in range(workspaces))

    done = subprocess.run([sys.executable, WRAPPER, "--wrap", "true"], env=env, check=False)

    assert done.returncode == 125 and not list(tmp_path.iterdir())
