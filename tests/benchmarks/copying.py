"""Multiplies namespaces inside etcd, because the API server would need most of an hour to admit 150,000 pods."""

import base64
import itertools
import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from lab import control_plane
from lab.errors import LabError
from lab.kube import KubeLab

_UID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PUTS_PER_TRANSACTION = 128  # etcd's limit.
_QUOTED = [chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02x}" for byte in range(256)]


class Original:
    """A namespace and all that is in it, as etcd stores them."""

    def __init__(self, lab: KubeLab, namespace: str, names: Iterable[str]) -> None:
        """`names` are those that a copy can change."""
        rows = json.loads(_etcdctl(lab, "get", "--prefix", "/registry/", "--write-out=json"))["kvs"]
        stored = {base64.b64decode(row["key"]): base64.b64decode(row["value"]) for row in rows}
        variable = re.compile(b"(%s)" % b"|".join([_UID, *(re.escape(name.encode()) for name in names)]))
        # In each list, fixed text takes turns with a UID or a name.
        self._objects = [
            [[part.decode("latin-1").translate(_QUOTED) for part in variable.split(text)] for text in (key, value)]
            for key, value in stored.items()
            if namespace.encode() in key.split(b"/")
        ]

    def copy(self, number: int, names: Mapping[str, str]) -> Iterator[str]:
        """Lines for `store`. Every UID gets `number` at its end, so references still fit."""
        # The objects are protobuf, which records the length of each text.
        if any(len(old) != len(new) for old, new in names.items()):
            raise ValueError(f"each name must keep its length: {names}")

        def changed(parts: list[str]) -> str:
            copied = list(parts)
            copied[1::2] = [names.get(part) or f"{part[:-6]}{number:06x}" for part in parts[1::2]]
            return "".join(copied)

        return (f'put "{changed(key)}" "{changed(value)}"\n' for key, value in self._objects)


def store(lab: KubeLab, lines: Iterable[str]) -> None:
    def commit(batch: list[str]) -> None:
        _etcdctl(lab, "txn", stdin="".join(["\n", *batch, "\n\n"]))

    left, cores = iter(lines), len(os.sched_getaffinity(0))
    batches = iter(lambda: list(itertools.islice(left, _PUTS_PER_TRANSACTION)), [])
    with ThreadPoolExecutor(cores) as pool:
        # A few at a time, or all would be in memory at once.
        while some := list(itertools.islice(batches, 8 * cores)):
            list(pool.map(commit, some))


def _etcdctl(lab: KubeLab, *arguments: str, stdin: str = "") -> str:
    command = [lab.bin / "etcdctl", f"--endpoints={control_plane.ETCD}", "--command-timeout=5m", *arguments]
    done = subprocess.run(command, cwd=lab.dir, env={}, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"etcdctl {arguments[0]} failed: {done.stderr.strip()[-500:]}")
    return done.stdout
