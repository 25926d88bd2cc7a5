"""Run Molecule's kind scenario: on your Docker and kind if they work, else on the lab's."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab import linux, programs
from lab.errors import LabError
from lab.kind import lab as kind_lab
from lab.kind import node_image
from support import collection_image
from support.running import BIN, ROOT, playbook_env

MOLECULE = str(BIN / "molecule")
SCENARIO = ("--scenario-name", "kind")
MOST_MINUTES = 60


def users_obstacle() -> str | None:
    """Why the user's Docker and kind cannot be used; None if they can."""
    trials = (("kind", "version"), ("docker", "info"))
    if missing := [name for name, _ in trials if not shutil.which(name)]:
        return f"PATH has no {' and no '.join(missing)}"
    for trial in trials:
        try:
            done = subprocess.run(trial, input="", capture_output=True, text=True, timeout=30, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"`{' '.join(trial)}` failed: {error}"
        if done.returncode:
            said = done.stderr.strip().partition("\n")[0].rstrip(".")
            return f"`{' '.join(trial)}` failed: {said or f'exit code {done.returncode}'}"
    return None


def require_lab(users_reason: str) -> None:
    if reason := kind_lab.obstacle():
        raise LabError(
            f"kind cannot run here. Your Docker and kind cannot be used: {users_reason}. The lab's cannot either:"
            f" {reason}. Install Docker and kind so that `docker info` and `kind version` work for this user, or run"
            " this as root on Debian with cgroup v1."
        )
    if (chosen := os.environ.get("NOLEAK_KIND_IMAGE")) and chosen != node_image.NAME:
        raise LabError(
            f"NOLEAK_KIND_IMAGE is {chosen}, but the lab's Docker reaches no registry and has only {node_image.NAME}."
            f" Unset the variable, or make your own Docker and kind work: {users_reason}."
        )


def molecule_env(env: Mapping[str, str], state: Path) -> dict[str, str]:
    """Molecule and Ansible keep their files in `state`, and not in the user's home or in the project."""
    path = f"{BIN}{os.pathsep}{env.get('PATH', os.defpath)}"
    return {**playbook_env(env), "ANSIBLE_HOME": str(state / "ansible"), "PATH": path}


def run(command: Sequence[str], env: Mapping[str, str]) -> int:
    """Run it in its own process group, so that an interruption also ends the programs that it started."""
    options = {"stdin": subprocess.DEVNULL, "start_new_session": True, "preexec_fn": linux.die_with_parent}
    with subprocess.Popen(command, env=env, cwd=ROOT, **options) as process:
        try:
            code = process.wait(MOST_MINUTES * 60)
        except subprocess.TimeoutExpired:
            raise LabError(f"Molecule still ran after {MOST_MINUTES} minutes, and was stopped.") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    return code if code >= 0 else 128 - code


def run_on_users_docker() -> int:
    with tempfile.TemporaryDirectory(prefix="noleak-kind-") as state:
        env = molecule_env(os.environ, Path(state))
        if not shutil.which("kubectl"):
            env["PATH"] += f"{os.pathsep}{programs.kubernetes()}"
        try:
            return run([MOLECULE, "test", *SCENARIO], env)
        except (KeyboardInterrupt, SystemExit, LabError):
            # Molecule deletes the cluster after a failure, but not when it is interrupted.
            run([MOLECULE, "destroy", *SCENARIO], env)
            raise


def run_on_lab() -> int:
    with kind_lab.KindLab() as lab:
        lab.docker("load", "--input", node_image.archive())
        return run(lab.command(MOLECULE, "test", *SCENARIO), molecule_env(lab.env(), lab.dir))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m support.kind_scenario", description=__doc__)
    parser.add_argument("--fetch", action="store_true", help="only fill the cache")
    options = parser.parse_args(arguments)
    try:
        if reason := users_obstacle():
            require_lab(reason)
            print(f"Using the lab's Docker and kind, because {reason}.", flush=True)
            node_image.archive()
        else:
            print(f"Using your Docker and kind ({shutil.which('docker')}, {shutil.which('kind')}).", flush=True)
        # Now, because nothing can be fetched from inside the lab's network.
        collection_image.base_layer()
        if options.fetch:
            return 0
        return run_on_lab() if reason else run_on_users_docker()
    except LabError as error:
        print(f"test-kind: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def exit_on_signals() -> None:
    """An exit runs the clean-up in `with` and `finally` blocks. A signal's default action does not."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))


if __name__ == "__main__":
    exit_on_signals()
    sys.exit(main())
