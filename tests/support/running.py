"""Runs the collection's modules and playbooks as the separate processes that they are in use."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.forking import MODULES, fork_module

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


class Result(dict):
    def finding(self, name):
        (found,) = (finding for finding in self["findings"] if self._key(finding) == name)
        return found

    @property
    def outcomes(self):
        """{name: (rule, outcome)} of every finding."""
        return {self._key(finding): (finding["rule"], finding["outcome"]) for finding in self["findings"]}

    @property
    def failed(self):
        return bool(self.get("failed"))

    def _key(self, finding):
        """A Slurm node can have several findings, such as gpu-1, gpu-1/service and gpu-1/stuck_powering."""
        if not finding["id"].startswith("node/"):
            return finding["name"]
        key = finding["id"].removeprefix("node/")
        is_alone = sum(each["id"] == finding["id"] for each in self["findings"]) == 1
        return key if is_alone or finding["rule"] in ("stale_address", "unbacked_node") else f"{key}/{finding['rule']}"


def start_module(name, options, env, *, check=False, python=sys.executable, root=ROOT):
    arguments = {"ANSIBLE_MODULE_ARGS": {**options, "_ansible_check_mode": check}}
    path = os.pathsep.join(filter(None, [env.get("NOLEAK_TEST_PACKAGES"), str(root / "collections")]))
    with tempfile.TemporaryFile("w+") as stdin:
        json.dump(arguments, stdin, default=str)
        stdin.seek(0)
        return subprocess.Popen(
            [python, "-m", f"{MODULES}.{name}"],
            env={**_with_bytecode(env), "PYTHONPATH": path},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def result_of(process, timeout=180):
    try:
        output, errors = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return _checked(output, errors)


def run_module(name, options, env, *, check=False, python=None):
    """The module's result. NOLEAK_TEST_PACKAGES in `env` puts a folder of other package versions first."""
    if python or "NOLEAK_TEST_PACKAGES" in env:
        return result_of(start_module(name, options, env, check=check, python=python or sys.executable))
    with tempfile.NamedTemporaryFile("r") as output, tempfile.NamedTemporaryFile("r") as errors:
        process = fork_module(name, {**options, "_ansible_check_mode": check}, env, output.name, errors.name)
        try:
            process.join(180)
        finally:
            process.kill()
        return _checked(output.read(), errors.read())


def _checked(output, errors):
    assert not errors, errors
    result = Result(json.loads(output))
    assert "unexpected" not in result.get("msg", ""), result["msg"]
    return result


def playbook_command(*arguments, variables=None):
    extra = ["--extra-vars", json.dumps(variables, default=str)] if variables else []
    return [str(BIN / "ansible-playbook"), *map(str, arguments), *extra]


def playbook_env(env):
    """`env`, less the caller's own Ansible settings."""
    kept = {key: value for key, value in _with_bytecode(env).items() if key != "PYTHONPATH"}
    kept = {key: value for key, value in kept.items() if not key.startswith("ANSIBLE_")}
    return {**kept, "ANSIBLE_NOCOLOR": "1", "LC_ALL": "C.UTF-8"}


def run_playbook(*arguments, env, variables=None, cwd=ROOT):
    """A finished process, with all of its output in `stdout`."""
    return subprocess.run(
        playbook_command(*arguments, variables=variables),
        # Elsewhere, the collection may be another.
        env={**playbook_env(env), **(_packing_once() if cwd == ROOT else {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )


@functools.cache
def _packing_once():
    folder = tempfile.mkdtemp(prefix="noleak-packed-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return {"ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests/support/callbacks"), "TEST_PACKED_MODULES": folder}


def _with_bytecode(env):
    return {key: value for key, value in env.items() if key != "PYTHONDONTWRITEBYTECODE"}
