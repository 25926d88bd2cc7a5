import subprocess
import sys

from support.running import ROOT

PROGRAM = """
import os, signal, time
from noleak_sigterm import exit_on_sigterm
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL, "importing it must change nothing"
exit_on_sigterm()
exit_on_sigterm()
try:
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(30)
finally:
    exit_on_sigterm()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.1)
    print("cleaned up")
"""


def test_sigterm_runs_finally_blocks_and_a_second_one_does_not_cut_them_short():
    folder = ROOT / "roles/daemonset_redeploy/files"

    done = subprocess.run(
        [sys.executable, "-B", "-c", PROGRAM], cwd=folder, capture_output=True, text=True, check=False
    )

    assert (done.returncode, done.stdout, done.stderr) == (143, "cleaned up\n", "")
