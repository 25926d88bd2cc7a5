"""Peak memory of a process and its descendants, sampled from /proc."""

import re
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

SAMPLE_SECONDS = 0.02


class Peak(NamedTuple):
    """In bytes."""

    largest_process: int
    whole_tree: int


def watch(process: subprocess.Popen) -> Peak:
    """Sample until `process` ends."""
    largest = whole = 0
    while process.poll() is None:
        tree = _tree(process.pid)
        # Not ru_maxrss: that survives exec, so a small command would report the size of this process.
        largest = max(largest, *(_bytes(pid, "status", "VmHWM") for pid in tree))
        # PSS, because Ansible forks, and summed RSS would count the shared pages twice.
        whole = max(whole, sum(_bytes(pid, "smaps_rollup", "Pss") for pid in tree))
        time.sleep(SAMPLE_SECONDS)
    return Peak(largest, whole)


def _tree(root: int) -> list[int]:
    children = defaultdict(list)
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit() and (stat := _read(int(entry.name), "stat")):
            parent = int(stat.rpartition(")")[2].split()[1])
            children[parent].append(int(entry.name))
    tree = [root]
    for pid in tree:
        tree.extend(children[pid])
    return tree


def _bytes(pid: int, file: str, field: str) -> int:
    found = re.search(rf"^{field}:\s+(\d+) kB", _read(pid, file), re.MULTILINE)
    return int(found[1]) * 1024 if found else 0


def _read(pid: int, file: str) -> str:
    try:
        return Path(f"/proc/{pid}/{file}").read_text(errors="replace")
    except OSError:  # It has just ended.
        return ""
