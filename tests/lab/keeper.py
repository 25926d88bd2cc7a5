"""The parent of a lab's daemons. When its standard input closes, it ends them and removes what they left.

The owner of the lab holds the other end of that pipe, so this also happens when the owner is killed.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import cgroups, linux


def serve(folder: Path, daemons: dict[str, subprocess.Popen]) -> None:
    print(json.dumps(str(folder)), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if request["do"] == "stop":
            return
        if request["do"] == "pid":
            print(daemons[request["name"]].pid, flush=True)
            continue
        if request["do"] == "forget":
            daemons.pop(request["name"]).kill()
        if request["do"] == "start":
            with open(folder / f"{request['name']}.log", "ab") as log:
                daemons[request["name"]] = subprocess.Popen(
                    request["command"],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    preexec_fn=linux.die_with_parent,
                )
        print(json.dumps([name for name, daemon in daemons.items() if daemon.poll() is not None]), flush=True)


def main() -> None:
    endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    for ending in endings:
        signal.signal(ending, lambda *_: sys.exit(1))
    linux.adopt_orphans()
    daemons: dict[str, subprocess.Popen] = {}
    folder = Path(tempfile.mkdtemp(prefix="noleak-lab-", dir=sys.argv[1]))
    try:
        with contextlib.suppress(BrokenPipeError):
            serve(folder, daemons)
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        for daemon in daemons.values():
            daemon.kill()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        cgroups.remove(folder.name)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
