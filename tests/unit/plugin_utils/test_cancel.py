"""A worker acts on a cancel, whichever of its threads receives the signal."""

import multiprocessing
import os
import signal
import threading
import time

import pytest
from ansible_collections.noleak.cluster.plugins.plugin_utils._cancel import waking_on_cancel

HANDLED_WHILE_WAITING = 7


def work(number, seconds):
    """Like Ansible's worker: it has a handler, and its main thread is blocked until the module ends."""
    module_ended = threading.Event()
    signal.signal(number, lambda *_: os._exit(0 if module_ended.is_set() else HANDLED_WHILE_WAITING))
    reader, writer = os.pipe()

    def module():
        time.sleep(0.2)
        signal.raise_signal(number)
        time.sleep(seconds)
        module_ended.set()
        os.close(writer)

    with waking_on_cancel():
        threading.Thread(target=module, daemon=True).start()
        os.read(reader, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_that_reaches_another_thread_is_handled_before_the_module_ends(number):
    worker = multiprocessing.get_context("fork").Process(target=work, args=(number, 10))
    worker.start()
    worker.join()
    assert worker.exitcode == HANDLED_WHILE_WAITING


def test_another_signal_is_not_repeated():
    received = []
    previous = signal.signal(signal.SIGUSR1, lambda number, _: received.append(number))
    try:
        with waking_on_cancel():
            signal.raise_signal(signal.SIGUSR1)
            time.sleep(0.3)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert received == [signal.SIGUSR1]
