"""Adds one file and one line to a copy of the collection, as a contributor would."""

import json
import os
import shutil
import subprocess
import sys

from support.running import ROOT


def run_with_addition(folder, path, source, line, program, *arguments):
    """What `program` leaves in `found`. `path` is under module_utils, and `line` goes in the catalog beside it."""
    copy = folder / "ansible_collections/noleak/cluster/plugins/module_utils"
    shutil.copytree(ROOT / "plugins/module_utils", copy)
    (copy / path).write_text(source)
    with (copy / path).with_name("catalog.py").open("a") as catalog:
        catalog.write(f"{line}\n")
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT / "tests")])}
    command = [sys.executable, "-c", f"{program}\nimport json; print(json.dumps(found))", *arguments]
    return json.loads(subprocess.check_output(command, env=env))
