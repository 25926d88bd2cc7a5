"""Shares the items of a campaign out among threads, and among processes that each keep to one core.

A lab and its clients use about a quarter less CPU on one core than on several, where their threads wake each other.
"""

import contextlib
import multiprocessing.connection
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lab import linux

CORES = sorted(os.sched_getaffinity(0))
# Each job has a lab of its own.
DEFAULT_JOBS = min(len(CORES), 4)
_FORK = multiprocessing.get_context("fork")


def work_through(items, prepare, report, jobs=1, at_once=1):
    """Calls `report(position, result)` as each item ends. The result is None if a dead process has lost it.

    Each process calls `prepare(stack)` once, and gets the function that does an item. One job needs no new process.
    """
    work = partial(_work, items, prepare, at_once, _FORK.Value("i"))
    if (jobs := min(jobs, len(items))) <= 1:
        work(report)
        return
    waiting = set(range(len(items)))
    with contextlib.ExitStack() as stack:
        pipes = [_start(work, CORES[number % len(CORES)], stack) for number in range(jobs)]
        while pipes:
            for pipe in multiprocessing.connection.wait(pipes):
                try:
                    position, result = pipe.recv()
                except EOFError:
                    pipes.remove(pipe)
                else:
                    waiting.remove(position)
                    report(position, result)
    for position in sorted(waiting):
        report(position, None)


def _start(work, core, stack):
    """The pipe on which the new process sends its results."""
    ours, theirs = _FORK.Pipe(duplex=False)

    def be_a_worker():
        linux.die_with_parent()
        os.sched_setaffinity(0, [core])
        work(lambda *ended: theirs.send(ended))

    worker = _FORK.Process(target=be_a_worker)
    worker.start()
    theirs.close()
    # Its labs end with it.
    stack.callback(worker.join)
    stack.callback(worker.kill)
    return ours


def _work(items, prepare, at_once, taken, report):
    reporting, stopping = threading.Lock(), threading.Event()

    def take():
        with taken.get_lock():
            taken.value += 1
            return taken.value - 1

    def keep_working(do):
        while not stopping.is_set() and (position := take()) < len(items):
            result = do(items[position])
            with reporting:
                report(position, result)

    with contextlib.ExitStack() as stack:
        do, pool = prepare(stack), stack.enter_context(ThreadPoolExecutor(at_once))
        stack.callback(stopping.set)
        list(pool.map(keep_working, [do] * at_once))
