"""One reading of all the work in scope, as a snapshot carries it. Nothing here does I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .._core.finding import Holding, Unknown, Use
from .._core.policy import Policy
from .assessment import IDLE, Assessment
from .work import NOT_RUNNING, SHARED, Work


@dataclass(frozen=True)
class Measurement:
    # By the id of the work. None if no metrics were read.
    assessments: Mapping[str, Assessment] | None = None
    policy: Policy = field(default_factory=Policy)
    warnings: Sequence[str] = ()

    @cached_property
    def _by_rule(self) -> dict[str | None, dict[str, Assessment]]:
        found: dict[str | None, dict[str, Assessment]] = {}
        for work_id, assessment in (self.assessments or {}).items():
            found.setdefault(assessment.rule, {})[work_id] = assessment
        return found

    def found_by(self, rule: str, present: Callable[[str], Work | None]) -> Iterator[Assessment]:
        """`present` gives work as it is now. A reading says nothing about work that has changed since."""
        for work_id, assessment in self._by_rule.get(rule, {}).items():
            then, now = assessment.work, present(work_id)
            if (
                now
                and (now.parts, now.obstacle) == (then.parts, then.obstacle)
                and now.last_change.at <= then.last_change.at
                and self.policy.terms_at(now.sites, IDLE).idle_for <= assessment.window
            ):
                yield assessment

    def is_idle(self, work_id: str) -> bool:
        return work_id in self._by_rule.get(IDLE, ())

    def undecided(self) -> dict[str, str]:
        return {work_id: why for work_id, each in (self.assessments or {}).items() if (why := each.why_undecided)}

    @cached_property
    def unknown(self) -> list[Unknown]:
        failure = next(filter(None, (each.failure for each in (self.assessments or {}).values())), "")
        return [Unknown("the usage metrics", failure, "every finding about idle devices")] if failure else []

    @cached_property
    def _uses(self) -> dict[str, Use]:
        return dict(use for each in (self.assessments or {}).values() for use in each.uses())

    def with_uses(self, holdings: list[Holding]) -> list[Holding]:
        if self.assessments is None:
            return holdings
        return [
            each._replace(use=self._uses.get(each.id) or Use({}, SHARED if len(each.users) > 1 else NOT_RUNNING, ""))
            for each in holdings
        ]


NOT_MEASURED = Measurement()
