"""What protects a Kubernetes object from a finding: keep marks, other users of it, and reads that failed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..._core.finding import SharedReads
from ..._core.marks import KEEP, keep_protection
from ..._core.progress import Outcome
from ..._core.slips import spellings_in
from ..._core.system import Protection
from ..._core.text import printable
from ..actions import Delete
from ..model.kinds import is_revision
from ..model.marks import OWNER
from ..model.resources import Key, Pod, Resource, namespace_key
from ..model.snapshot import Snapshot
from ..model.store import Gap, Read, Search, Unreadable
from ..rule import Finding


class _Checked(NamedTuple):
    """What shared reads mean for each finding that rests on them."""

    keep_mark: Protection | None
    keep_mark_on_a_template: Protection | None
    failure: str | None


def protection(cluster: Snapshot, finding: Finding) -> Protection | None:
    if kept := next(filter(None, _keep_marks(cluster, finding)), None):
        return kept
    if claimed := _claimed_by_another(cluster, finding):
        return Protection(Outcome.KEPT, f"{claimed} would go with it, and is marked for an owner that may be alive")
    if borrower := _borrower(cluster, finding):
        return Protection(Outcome.KEPT, f"{borrower} has borrowed it")
    failure = failed_read(cluster, finding)
    if failure is None:
        return None
    # Controllers copy keep marks to their pods. One on a newer kind must not fail every sweep under an older role.
    is_excused = not finding.requested and all(is_newer for _reason, is_newer in _failed_reads(cluster, finding))
    return Protection(Outcome.KEPT if is_excused else Outcome.BLOCKED, failure)


def reads_of(cluster: Snapshot, finding: Finding) -> list[Read]:
    """All that a finding depends on, and all that could have a keep mark for it. Dependents are read first."""
    return reads_of_all(cluster, [finding])


def reads_of_all(cluster: Snapshot, findings: Sequence[Finding]) -> list[Read]:
    own = (read for finding in findings for read in _own_reads(cluster, finding))
    shares = dict.fromkeys(shared for finding in findings for shared in finding.shares)
    return list(dict.fromkeys((*own, *(read for shared in shares for read in _with_relatives(cluster, shared)))))


def _own_reads(cluster: Snapshot, finding: Finding) -> list[Read]:
    keys = [read for read in finding.depends_on if isinstance(read, Key)]
    below: list[Resource] = []
    if finding.action:
        keys[:0] = dict.fromkeys((finding.action.target.key, finding.action.affected.key))
        below = cluster.lineage.descendants(finding.action.affected)
    present = _present(cluster, keys)
    return [
        *(resource.key for resource in below),
        *keys,
        *(read for read in finding.depends_on if isinstance(read, Search)),
        *(finding.action.rests_on if finding.action else ()),
        *cluster.borrower_searches([*present, *below]),
        *cluster.lineage.ancestor_keys([*present, *(r for r in below if OWNER in r.annotations)]),
        namespace_key(finding.subject.namespace),
    ]


def _with_relatives(cluster: Snapshot, shared: SharedReads[Read]) -> list[Read]:
    present = _present(cluster, shared.reads)
    return [*shared.reads, *cluster.borrower_searches(present), *cluster.lineage.ancestor_keys(present)]


def _present(cluster: Snapshot, reads: Iterable[Read]) -> list[Resource]:
    answers = (cluster.store.get(read) for read in reads if isinstance(read, Key))
    return [each for each in answers if isinstance(each, Resource)]


def _checker(cluster: Snapshot) -> Callable[[SharedReads[Read]], _Checked]:
    @cache
    def check(shared: SharedReads[Read]) -> _Checked:
        reads = _with_relatives(cluster, shared)
        on_a_template = _keep_mark_on_a_template(cluster, _present(cluster, shared.reads))
        return _Checked(keep_mark(cluster, reads), on_a_template, next(_failures(cluster, reads), None))

    return check


def _checked_shares(cluster: Snapshot, finding: Finding) -> list[_Checked]:
    return [cluster.derived(_checker)(shared) for shared in finding.shares]


def _keep_marks(cluster: Snapshot, finding: Finding) -> Iterator[Protection | None]:
    shares = _checked_shares(cluster, finding)
    yield keep_mark(cluster, _own_reads(cluster, finding))
    yield from (each.keep_mark for each in shares)
    if finding.action:
        # Leaders and parents count although they have finished, as a mark on their pods would.
        named = _present(cluster, finding.depends_on)
        yield _keep_mark_on_a_template(cluster, (*_with_workloads_below(cluster, finding.action.affected), *named))
        yield from (each.keep_mark_on_a_template for each in shares)


def keep_mark(cluster: Snapshot, keys: Iterable[Read]) -> Protection | None:
    for key in keys:
        marked = cluster.store.get(key) if isinstance(key, Key) else None
        # The mark is documented as an annotation. A label with that name shows the same wish.
        for marks in (marked.annotations, marked.labels) if isinstance(marked, Resource) else ():
            if kept := _keep_mark_in(marks, marked, cluster.now):
                return kept
    return None


def _keep_mark_in(marks: Mapping[str, str], bearer: object, now: float) -> Protection | None:
    if KEEP in marks and (kept := keep_protection(marks[KEEP], f"{KEEP} on {bearer}", now)):
        return kept
    for name in spellings_in(marks, "keep"):
        if name != KEEP and keep_protection(marks[name], name, now):
            reason = f"{printable(name)} on {bearer} is taken for a keep mark; rename it to {KEEP}"
            return Protection(Outcome.KEPT, reason, warning=True)
    return None


def _keep_mark_on_a_template(cluster: Snapshot, workloads: Iterable[Resource]) -> Protection | None:
    """A keep mark on a template counts, also while the workload has no pod that carries it."""
    for workload in workloads:
        for marks in (workload.labels, workload.annotations, *workload.templates):
            if kept := _keep_mark_in(marks, f"a template of {workload}", cluster.now):
                return kept
    return None


def _with_workloads_below(cluster: Snapshot, top: Resource) -> list[Resource]:
    """Those that may still make pods."""
    below = (each for each in cluster.lineage.descendants(top) if not is_revision(each))
    return [each for each in (top, *below) if not each.ended_as and not isinstance(each, Pod)]


def failed_read(cluster: Snapshot, finding: Finding) -> str | None:
    return next((reason for reason, _is_newer in _failed_reads(cluster, finding)), None)


def _failed_reads(cluster: Snapshot, finding: Finding) -> Iterator[tuple[str, bool]]:
    """Each with whether it is only that kept work has an owner of a newer kind, which this run may not read."""
    yield from ((reason, False) for reason in _failures(cluster, _own_reads(cluster, finding)))
    yield from ((each.failure, False) for each in _checked_shares(cluster, finding) if each.failure)
    yield from ((reason, False) for reason in _failures(cluster, _unread_dependents(cluster, finding)))
    if finding.action and finding.action.stops_dependents:
        if hidden := cluster.hidden_dependents.get(finding.subject.namespace):
            yield hidden, False
        yield from cluster.derived(_kept_under_unread_owners).get(finding.subject.namespace, ())


def _failures(cluster: Snapshot, reads: Iterable[Read]) -> Iterator[str]:
    for read in reads:
        if isinstance(failure := cluster.store.failure(read), Unreadable):
            yield f"could not read {read}: {failure.error}"


def _kept_under_unread_owners(cluster: Snapshot) -> dict[str, list[tuple[str, bool]]]:
    """By namespace. Such an owner may itself belong to anything there, and would take the kept work with it."""
    store, reasons = cluster.store, defaultdict(list)
    for work in store.all() if store.has_optional_failures else ():
        if keep_mark(cluster, [work.key]):
            for key in map(store.located, cluster.lineage.ancestor_keys([work])):
                failure = store.get(key)
                is_beside_it = key.namespace == work.key.namespace
                if (
                    isinstance(failure, Unreadable)
                    and failure.optional
                    and is_beside_it
                    and cluster.pods_going_with(work)
                ):
                    reason = f"could not read {key}, which owns the kept {work}: {failure.error}"
                    is_newer = failure.forbidden and cluster.settings.kinds.is_newer(key[:2])
                    reasons[key.namespace].append((reason, is_newer))
    return reasons


def _unread_dependents(cluster: Snapshot, finding: Finding) -> list[Key]:
    """Each may have a keep mark, on itself, on a template or on what it owns."""
    unread = cluster.store.unread(finding.subject.namespace)
    if not unread or finding.action is None:
        return []
    top = finding.action.affected
    family = {each.uid for each in (top, *cluster.lineage.descendants(top))}
    return [each.key for each in unread if any(reference.uid in family for reference in each.references)]


def _claimed_by_another(cluster: Snapshot, finding: Finding) -> Resource | None:
    if not isinstance(finding.action, Delete) or finding.requested:
        return None
    target = finding.action.target
    below = cluster.lineage.descendants(target)
    family = {target.uid, *(resource.uid for resource in below)}
    # Pods inherit the target's owner mark from its template. That owner was already judged for the target.
    family.update(r.uid for r in cluster.lineage.owners(target) if cluster.lineage.resolve(r) is Gap.ABSENT)
    for dependent in below:
        if not dependent.ended_as and cluster.lineage.may_have_live_marked_owner(dependent, family):
            return dependent
    # A mark on a template counts while there is no pod to carry it.
    for workload in _with_workloads_below(cluster, target):
        marks = set(workload.named_in(OWNER)) - {target.annotations.get(OWNER)}
        if any(cluster.lineage.may_have_live_marked_owner(workload, family, mark) for mark in marks):
            if not cluster.pods_going_with(workload):
                return workload
    return None


def _borrower(cluster: Snapshot, finding: Finding) -> Resource | None:
    if finding.action is None:
        return None
    target = finding.action.affected
    for lent in (target, *cluster.lineage.descendants(target)):
        owners = {reference.uid for reference in lent.references}
        for search in cluster.borrower_searches([lent]):
            for job in cluster.derived(_borrowers)(search).get(lent.key.name, ()):
                # A finished borrower protects the object only if nothing else owns it.
                if not job.ended_as or not owners or job.uid in owners:
                    return job
    return None


def _borrowers(cluster: Snapshot) -> Callable[[Search], dict[str, list[Resource]]]:
    @cache
    def by_borrowed_name(search: Search) -> dict[str, list[Resource]]:
        jobs, index = cluster.store.find(search), defaultdict(list)
        for job in jobs if isinstance(jobs, list) else ():
            # A custom resource can hold anything in the place of a name.
            if isinstance(name := job.facts["borrows"], str):
                index[name].append(job)
        return index

    return by_borrowed_name
