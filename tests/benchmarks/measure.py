"""Runs commands in turn, checks the answer of each run, and collects times and peak memory."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from benchmarks import memory
from lab import linux
from support.running import MODULES, ROOT

T = TypeVar("T")


class InvalidRun(Exception):
    """A command failed or gave the wrong answer, so its time means nothing."""


@dataclass
class Contender:
    name: str
    command: Sequence[object]
    env: dict[str, str]
    # Given the standard output, says what is wrong with it, if anything.
    fault_in: Callable[[str], str | None]
    stdin: str = ""
    # For work that changes the cluster: restores it before each run, off the clock.
    prepare: Callable[[], object] = lambda: None


def module_contender(
    name: str,
    options: dict[str, object],
    env: dict[str, str],
    fault_in: Callable[[str], str | None],
    prepare: Callable[[], object] = lambda: None,
) -> Contender:
    """A module as a process of its own, without Ansible around it."""
    command = [sys.executable, "-m", f"{MODULES}.{name}"]
    env = {**env, "PYTHONPATH": str(ROOT / "collections")}
    return Contender(f"{name} alone", command, env, fault_in, json.dumps({"ANSIBLE_MODULE_ARGS": options}), prepare)


@dataclass
class Figures:
    name: str
    seconds: list[float]
    peak: memory.Peak

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def compare(contenders: Sequence[Contender], runs: int) -> list[Figures]:
    # Sampling costs CPU, so memory has a round of its own, which also fills caches and writes missing bytecode.
    print("Warming up and measuring memory")
    figures = [Figures(each.name, [], run_once(each, memory.watch)) for each in contenders]
    pairs = list(zip(contenders, figures, strict=True))
    for number in range(runs):
        print(f"Timing round {number + 1} of {runs}")
        # Taking turns spreads a change in the machine's load over all of them.
        first = number % len(pairs)
        for contender, own in pairs[first:] + pairs[:first]:
            own.seconds.append(run_once(contender))
    return figures


def run_once(contender: Contender, watch: Callable[[subprocess.Popen], T] | None = None) -> T | float:
    """What `watch` saw, or without it the seconds from start to exit."""
    contender.prepare()
    # Files, so that no command waits for this process to drain a pipe.
    with (
        tempfile.TemporaryFile("w+") as stdin,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        stdin.write(contender.stdin)
        stdin.seek(0)
        start = time.perf_counter()
        with subprocess.Popen(
            [*map(str, contender.command)],
            env=contender.env,
            cwd=ROOT,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            preexec_fn=linux.die_with_parent,
        ) as process:
            try:
                seen = watch(process) if watch else None
                code = process.wait()
            finally:
                process.kill()
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        output, errors = stdout.read(), stderr.read()
    if fault := f"exited with {code}:\n{output[-2000:]}{errors[-2000:]}" if code else contender.fault_in(output):
        raise InvalidRun(f"{contender.name}: {fault}")
    return seen if watch else seconds
