"""The demo passes, and its checks would notice if the clean-up went wrong."""

import os
import subprocess
import sys

from demo.pods import Freed, Spared
from demo.show import read_back
from demo.story import Story
from support.running import ROOT


def test_the_demo_frees_leaks_and_spares_live_work():
    done = subprocess.run(
        [sys.executable, "-m", "demo"],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": "tests"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for rule in ("owner_finished", "owner_gone", "expired", "parent_gone"):
        assert f"delete by {rule}:" in done.stdout
    assert "The second run changed nothing." in done.stdout


def test_the_demo_notices_a_wrong_outcome(scene):
    stayed, vanished, lost, unlisted = map(scene.pod, ("stayed", "vanished", "lost", "unlisted"))
    story = Story(
        "All goes wrong",
        freed=[Freed(scene, stayed, "expired"), Freed(scene, vanished, "expired")],
        spared=[Spared(scene, lost, "it is live"), Spared(scene, unlisted, "it is marked", outcome="kept")],
    )
    scene.api.delete(vanished)
    scene.api.delete(lost)
    assert [fault.partition("/")[2] for fault in read_back([story], playbook_output="")] == [
        "stayed is still there; expired should have freed it",
        "vanished is gone; no Event says why",
        "lost is deleted; it should have stayed: it is live",
        "unlisted is Pending; the playbook should have listed it as kept",
    ]
