"""The commands that the manual gives start with only what the Makefile sets."""

import os
import subprocess

import pytest

from support.running import ROOT


@pytest.mark.skipif(not (ROOT / ".venv").exists(), reason="make setup has not run")
@pytest.mark.parametrize(
    "target", ["demo", "lab", "chaos", "healthy", "soak", "bench", "test-kind", "release-snapshot"]
)
def test_a_target_that_takes_arguments_prints_its_help(target):
    command = ["make", "--silent", "--old-file=setup", target, "ARGS=--help"]
    done = subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True, check=False
    )
    assert done.stdout.startswith("usage:"), done.stderr
