"""Forgetting a record tells the records of other owners to spare what it named."""

import errno
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import ActionFailed
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.dispatch import Dispatch
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.ledger import Ledger


def added(folder, run, *workspaces):
    options = {"ledger_dir": str(folder), "owner": f"run:ci/{run}", "attempt": "1", "workspaces": workspaces}
    dispatch = Dispatch({**options, "job_id": None, "jenkins_agent": None})
    return dispatch, dispatch.add(list, check_mode=False)


def spared(folder):
    return [record.spares for record in Ledger(str(folder)).read()[0]]


def test_adding_to_a_record_before_or_after_the_retry_is_forgotten_changes_nothing_about_what_it_spares(tmp_path):
    added(tmp_path, "first", "/scratch/shared")
    retry = added(tmp_path, "retry", "/scratch/shared")[0]
    added(tmp_path, "first", "/scratch/before")

    retry.remove(check_mode=False)

    assert added(tmp_path, "first", "/scratch/shared")[1] == []
    assert added(tmp_path, "first", "/scratch/after")[1]
    assert spared(tmp_path) == [{"/scratch/shared"}]


def test_retries_that_are_forgotten_at_the_same_time_are_all_spared(tmp_path):
    folders = [f"/scratch/part-{number}" for number in range(16)]
    added(tmp_path, "first", *folders)
    retries = [added(tmp_path, number, folder)[0] for number, folder in enumerate(folders)]

    with ThreadPoolExecutor(len(retries)) as pool:
        list(pool.map(lambda retry: retry.remove(check_mode=False), retries))

    assert spared(tmp_path) == [set(folders)]


def test_a_retry_is_not_forgotten_if_the_other_record_cannot_be_told(tmp_path, monkeypatch):
    added(tmp_path, "first", "/scratch/shared")
    retry = added(tmp_path, "retry", "/scratch/shared")[0]
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))

    with pytest.raises(ActionFailed, match="No space left"):
        retry.remove(check_mode=False)

    assert spared(tmp_path) == [set(), set()]
