import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.notice import Notice
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.promises import Promises

from support.slurm_snapshots import job


@pytest.mark.parametrize(
    ("target", "tasks", "is_promised"),
    [
        ("7", "2", True),
        ("7_2", "2", True),
        ("7_[1,3-5]", "4", True),
        ("7_2", "1-9%2", True),
        ("7_2", "1,3,5,...", True),
        ("7_2", "3", False),
        ("7_[1,3-5]", "2", False),
        ("70", "2", False),
    ],
)
def test_a_notice_bears_on_the_tasks_that_it_was_given_for(target, tasks, is_promised):
    task = job(9)._replace(array_id=7, array_tasks=tasks)
    promises = Promises("lab", [Notice(f"lab/{target}/{task.uid}/{task.submitted}", "owner_gone", "cancel", 1, 100)])

    assert promises.until(task) == (100 if is_promised else 0)
    assert promises.until(task._replace(submitted=task.submitted + 1)) == promises.until(task)
    assert promises.until(task._replace(uid=task.uid + 1)) == 0
