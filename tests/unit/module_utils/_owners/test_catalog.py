"""A new owner system, added to a copy of the collection."""

from support.extending import run_with_addition
from support.json_server import JsonServer

BUILDS = """
from .._net.http import HttpClient
from .reference import Run
from .status import ALIVE, ENDED, UNKNOWN, OwnerStatus
from .system import OwnerSystem


class Builds(OwnerSystem):
    option = "builds"

    def __init__(self, options, deadline):
        super().__init__(options, deadline)
        self._http = HttpClient("Builds", self.option, options[self.option]["url"], deadline)
        self._http.headers["Authorization"] = f"Bearer {options[self.option]['token']}"

    def statuses(self, owners):
        return self.ask_each(self._status_of, [o for o in owners if isinstance(o, Run) and o.system == "builds"])

    def _status_of(self, run):
        reply = self._http.get(f"/{run.id}")
        if reply.status != 200:
            return OwnerStatus(UNKNOWN, f"Builds answered {reply.status}")
        return OwnerStatus(ENDED, f"{run} has ended", age=3600) if reply.body["ended"] else OwnerStatus(ALIVE)
"""
SWEEP = """
import sys
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._owners.judge import Judge
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import parse_owner
from support.slurm_snapshots import OWNER_OPTIONS, job, jobs_view, outcomes

marks = ["run:builds/ended", "run:builds/live", "run:builds/hidden", "run:ci/dead"]
found = []
for builds in ({"url": sys.argv[1], "token": "dummy"}, None):
    statuses = Judge({**OWNER_OPTIONS, "builds": builds}, Deadline(20)).statuses(map(parse_owner, marks))
    jobs = [job(number, mark) for number, mark in enumerate(marks, 1)]
    found.append(outcomes(jobs_view(*jobs, statuses=dict(zip(marks, statuses.values())))))
"""


def test_one_file_and_one_line_add_an_owner_system(tmp_path):
    answers = {"/ended": (200, {"ended": True}), "/live": (200, {"ended": False}), "/hidden": (403, {})}
    with JsonServer(answers) as server:
        line = "from . import builds; SYSTEMS += (builds.Builds,)"
        with_option, without = run_with_addition(tmp_path, "_owners/builds.py", BUILDS, line, SWEEP, server.url)

    assert with_option == {"1": "owner_finished planned", "4": "owner_gone planned"}
    assert without == {**dict.fromkeys("123", "owner_unknown reported"), "4": "owner_gone planned"}
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer dummy"] * 3
