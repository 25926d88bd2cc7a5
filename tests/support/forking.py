"""Starts a module as a process of its own, forked from one that has done the imports: thousands of runs add up."""

import atexit
import functools
import importlib
import json
import multiprocessing
import multiprocessing.forkserver
import os
from pathlib import Path
from unittest import mock

MODULES = "ansible_collections.noleak.cluster.plugins.modules"
_ROOT = Path(__file__).resolve().parents[2]
_PRELOADED = (
    *(f"{MODULES}.{path.stem}" for path in (_ROOT / "plugins/modules").glob("[a-z]*.py")),
    *(
        f"{MODULES.removesuffix('modules')}module_utils.{name}"
        for name in ("_slurm.jobs.catalog", "_notify.notifier", "_usage.settings")
    ),
    "ansible.module_utils.urls",
    *("urllib3", "yaml", "jmespath", "boto3", __name__),
)


@functools.cache
def _context():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(list(_PRELOADED))
    # The server does not inherit sys.path, and silently skips what it cannot import.
    with mock.patch.dict(
        os.environ, PYTHONPATH=os.pathsep.join(str(_ROOT / each) for each in ("collections", "tests"))
    ):
        multiprocessing.forkserver.ensure_running()
    return context


def fork_module(name, arguments, env, output, errors, prepare=None):
    """The started process. It appends to the two files, and first calls `prepare`, which must be picklable."""
    text = json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str)
    process = _context().Process(target=_be_the_module, args=(name, text, env, output, errors, prepare), daemon=True)
    process.start()
    return process


def _be_the_module(name, arguments, env, output, errors, prepare):
    from ansible.module_utils import basic

    atexit._clear()
    os.setsid()
    os.environ.clear()
    os.environ.update({key: str(value) for key, value in env.items()})
    for descriptor, path in enumerate((output, errors), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    if prepare:
        prepare()
    basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = arguments.encode(), "legacy"
    try:
        importlib.import_module(f"{MODULES}.{name}").main()
    finally:
        # A forked process skips them, and Ansible removes its temporary folder in one.
        atexit._run_exitfuncs()
