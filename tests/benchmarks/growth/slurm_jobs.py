"""A case for each rule about Slurm's jobs, and for what a sweep does around them."""

import json
import time
from collections import Counter
from functools import partial
from unittest import mock

from ansible_collections.noleak.cluster.plugins.module_utils._ansible import slurm as connection
from ansible_collections.noleak.cluster.plugins.module_utils._core.process import Finished
from ansible_collections.noleak.cluster.plugins.module_utils._core.result import build_result
from ansible_collections.noleak.cluster.plugins.module_utils._usage.reading import State
from ansible_collections.noleak.cluster.plugins.modules import orphan_sweep

from benchmarks.growth.case import MEASURED, UNLIMITED, Case, Work, outcomes
from lab.gitlab import GitLabStandIn
from support.memory_scene import task_of
from support.slurm_snapshots import LONG_AGO, SlurmInMemory, job_json, node_json

_GPUS = {"start_time": LONG_AGO, "gres_detail": ["gpu:2(IDX:0-1)"], "nodes": "n1"}
_DOOMED = {"state": "PENDING", "state_reason": "DependencyNeverSatisfied", "dependency": "afterok:9999999(failed)"}


class _Queue(SlurmInMemory):
    def __init__(self, site):
        super().__init__(site.nodes, site.jobs)
        self._reservations = "\n".join(site.reservations).encode()

    def run(self, program, *arguments):
        if "reservation" in arguments:
            return Finished(0, self._reservations, "")
        if program == "scancel":
            cancelled = set(arguments)
            self.jobs = [each for each in self.jobs if str(each["job_id"]) not in cancelled]
            return Finished(0, b"", "")
        return super().run(program, *arguments)


class Site:
    """A cluster that is being filled."""

    def __init__(self, around, is_together, options):
        self.around, self.is_together = around, is_together
        self.jobs, self.nodes, self.reservations = [], [], []
        self.ledger, self.workspaces = around.new_folder(), around.new_folder()
        folders = {"ledger_dir": str(self.ledger), "workspace_roots": [str(self.workspaces)]}
        self.options = {**UNLIMITED, "target": "slurm", "live_runs": {"ci": ["live"]}, **folders, **options}
        self.gitlab = None

    def group(self, number):
        return 1 if self.is_together else number

    def job(self, number, owner=None, **fields):
        self.jobs.append(job_json(number, owner, **{"account": f"account-{self.group(number)}", **fields}))

    def record(self, name, owner):
        (workspace := self.workspaces / name).mkdir()
        path = self.ledger / f"{name}.json"
        path.write_text(json.dumps({"format": 1, "owner": owner, "workspaces": [str(workspace)]}))
        path.chmod(0o600)
        return str(workspace)


def cases(subject, expected, plant, *, check=True, shapes=("together", "spread"), weight=1, **options):
    """`plant` is given a Site and a number. Jobs that are together share an account and an owner.

    `expected` is the outcome, or a function from the size to the count of each rule and outcome.
    """

    def build(is_together, around, size):
        site = Site(around, is_together, options)
        for number in range(1, size + 1):
            plant(site, number)

        def run():
            fresh = {name: value() if callable(value) else value for name, value in site.options.items()}
            task = task_of("orphan_sweep", {"notice_dir": str(around.new_folder()), **fresh}, check_mode=check)
            queue = _Queue(site)
            queue.deadline = task.deadline
            with mock.patch.object(connection, "connect", return_value=queue):
                plan = orphan_sweep.sweep(task)
            return outcomes(build_result(plan, check_mode=check, max_findings=task.options["max_findings"]))

        return Work(run, Counter(expected(size) if callable(expected) else {f"{subject} {expected}": size}))

    return [Case("Slurm", subject, shape, partial(build, shape == "together"), weight) for shape in shapes]


def owner_finished(site, number):
    site.gitlab = site.gitlab or site.around.enter(GitLabStandIn())
    site.options["gitlab"] = site.gitlab.options()
    site.job(number, site.gitlab.job(site.group(number), "failed"), submit_time=int(time.time()) - 60, **_GPUS)


def owner_gone(site, number):
    site.job(number, f"run:ci/{site.group(number)}", **_GPUS)


def dispatch_left(site, number):
    site.record(f"ended-{number}", f"run:ci/{site.group(number)}")
    site.job(number, current_working_directory=site.record(f"live-{number}", "run:ci/live"))


def record_unusable(site, number):
    (site.ledger / f"damaged-{number}.json").write_text("{")


def held(**fields):
    return lambda site, number: site.job(number, **{"state": "PENDING", **fields})


def in_a_chain(site, number):
    site.job(number, **(_DOOMED if number == 1 else {"state": "PENDING", "dependency": f"afterok:{number - 1}"}))


def behind_an_array(site, number):
    site.job(number, array_job_id=1, array_task_id=number, **_DOOMED)
    site.job(1_000_000 + number, state="PENDING", dependency="afterok:1_*(unfulfilled)")


def measured_as(*states):
    """Jobs that are together are the tasks of one array."""

    def plant(site, number):
        site.around.meter.states[str(number)] = list(states)
        site.job(number, **_GPUS, **({"array_job_id": 1, "array_task_id": number} if site.is_together else {}))

    return plant


def reservation_unused(site, number):
    site.nodes.append(node_json(f"reserved-{number}", "IDLE", gres="gpu:8"))
    site.job(number, **_GPUS)
    site.reservations.append(
        f"ReservationName=r{number} StartTime={LONG_AGO} EndTime=0 Nodes=reserved-{number} TRES=gres/gpu=4 "
        f"Accounts=account-{site.group(number)} State=ACTIVE"
    )


def with_a_policy_each(site, number):
    site.options.setdefault("policies", []).append({"match": {"accounts": [f"account-{number}"]}, "mode": "report"})
    owner_gone(site, number)


def with_history(site, number):
    site.options["history_dir"] = lambda: str(site.around.new_folder())
    owner_gone(site, number)


def _all(rule_and_outcome):
    return lambda size: {rule_and_outcome: size}


def _stuck(behind):
    return lambda size: {"dependency_never_satisfied reported": 1, "dependency_stuck reported": behind(size)}


_TOGETHER, _SPREAD = {"shapes": ["together"]}, {"shapes": ["spread"]}

CASES = [
    *cases("owner_finished", "planned", owner_finished),
    *cases("owner_gone", "planned", owner_gone),
    *cases("owner_finalized", "planned", owner_gone, owner="run:ci/1", **_TOGETHER),
    *cases("dispatch_left", "planned", dispatch_left),
    *cases("owner_unknown", "reported", lambda site, number: site.job(number, f"unreadable-{site.group(number)}")),
    *cases("record_unusable", "reported", record_unusable, **_TOGETHER),
    *cases("dependency_never_satisfied", "reported", held(**_DOOMED)),
    *cases("launch_failed_held", "reported", held(state_description="launch failed requeued held")),
    *cases("held_by_slurm", "reported", held(state_reason="JobHoldMaxRequeue")),
    *cases("dependency_stuck", _stuck(lambda size: size - 1), in_a_chain),
    *cases("jobs behind a stuck array", _stuck(lambda size: size), behind_an_array, **_TOGETHER),
    *cases("idle", "reported", measured_as(State.QUIET, State.QUIET), **MEASURED),
    *cases("partly_idle", "reported", measured_as(State.QUIET, State.BUSY), **MEASURED),
    *cases("stalled", "reported", measured_as(State.STALLED, State.STALLED), **MEASURED),
    *cases("allocation_unused", "reported", lambda site, number: site.job(number, batch_flag=False, **_GPUS)),
    *cases("reservation_unused", "reported", reservation_unused),
    *cases("a policy for each account", _all("owner_gone reported"), with_a_policy_each, **_SPREAD),
    *cases("notices", _all("owner_gone warned"), owner_gone, check=False, notice="1h"),
    *cases("history", _all("owner_gone done"), with_history, check=False),
]
