"""A rule's test is a table. Each case plants objects in a `MemoryScene`, and returns the one that it is about.

    @cases({
        "its Job has finished": goes(lambda s: s.pod("p", owners=[s.finish(s.job("j"))]), needs=["/jobs"]),
        "its Job still runs": stays(lambda s: s.pod("p", owners=[s.job("j")])),
    })
    def test_owner_finished(scene, case):
        case.check(scene, "owner_finished")

Further keyword arguments, of a case or of `check`, are options of orphan_sweep.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pytest


class Case(NamedTuple):
    plant: Callable
    outcome: str | None
    options: dict
    # Part of the finding's evidence or detail.
    says: str = ""
    action: str = ""
    needs: Sequence[str] = ()

    def check(self, scene, rule, **options):
        subject, options = self.plant(scene), {**options, **self.options}
        for path in self.needs:
            _check_that_a_failed_read_stops_it(scene, path, options)
        before = scene.api.everything()

        result = scene.sweep(**options)

        assert result["converged"], result["msg"]
        found = [finding for finding in result["findings"] if finding["id"] == subject["metadata"]["uid"]]
        assert [(each["rule"], each["outcome"]) for each in found] == ([(rule, self.outcome)] if self.outcome else [])
        assert all(self.says in f"{each['evidence']} {each['detail']}" for each in found), found
        changed = [obj["metadata"]["uid"] for obj in before if scene.api.get(obj) != obj]
        if self.outcome == "done":
            assert found[0]["action"] == self.action
            assert result["summary"]["done"] == 1 and changed
        else:
            assert changed == []


def goes(plant, *, action="delete", needs=(), says="", **options):
    """It is released, and nothing else is. `needs` are patterns of paths; when one cannot be read, it stays."""
    return Case(plant, "done", options, says, action, needs)


def reported(plant, *, says="", **options):
    return Case(plant, "reported", options, says)


def kept(plant, *, says="", **options):
    return Case(plant, "kept", options, says)


def stays(plant, **options):
    """No rule has a finding about it, and nothing is changed."""
    return Case(plant, None, options)


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=list(table))


def _check_that_a_failed_read_stops_it(scene, path, options):
    server = scene.server
    server.requests.clear()
    scene.sweep(check=True, **options)
    in_first_look = sum(bool(re.search(path, request.path)) for request in server.requests)
    for look, after in (("first", 0), ("second", in_first_look)):
        # A proxy's 404 is not retried, is no missing right, and must not pass for an absence.
        fault = server.inject(path=path, status=404, after=after)
        result = scene.sweep(**options)
        fault.times = 0
        assert not server.writes, f"it acted although {path} could not be read at the {look} look"
        assert result.failed and result["unknown"], f"the failed read of {path} at the {look} look was not reported"
