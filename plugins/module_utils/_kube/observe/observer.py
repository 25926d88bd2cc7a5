"""Takes snapshots: the pods first, then what the rules need, then owners level by level, then dependents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..._core.activity import announce
from ..._core.errors import InputError
from ..._core.finding import Unknown
from ..._core.text import quoted
from ..._idle.assessor import Assessor
from ..._idle.measurement import NOT_MEASURED
from ..._owners.judge import Judge, unknowns
from .. import idle_work
from ..client.transport import Transport
from ..model.gpu_fractions import nodes_to_read
from ..model.holders import CLAIM, KUEUE_WORKLOAD, POD_GROUPS, VOLUME_CLAIM
from ..model.kinds import NAMESPACE, NODE, POD
from ..model.labelled import all_labelled_owners
from ..model.lineage import Lineage, children_by_owner, descendants
from ..model.marks import OWNER
from ..model.released import Released
from ..model.resources import Key, Resource, namespace_key
from ..model.scope import Scope
from ..model.settings import Settings
from ..model.store import Gap, Read, Search, Unreadable
from ..rule import Finding, Need, Rule
from . import failures, protections
from .reader import MetadataLists, Reader
from .view import ClusterView


class Observer:
    def __init__(
        self,
        reader: Reader,
        transport: Transport,
        settings: Settings,
        rules: Sequence[Rule],
        *,
        all_owners: bool,
        judge: Judge | None,
        assessor: Assessor | None = None,
    ):
        # If false, only the owners of what the rules need are read.
        self._all_owners = all_owners
        self._judge = judge
        self._assessor = assessor
        self._usage = NOT_MEASURED
        self._reader = reader
        self._store = reader.store
        self._transport = transport
        self._settings = settings
        self._rules = rules
        self._released = Released()
        # The reads of this look whose failure fails the task. A dict keeps the order.
        self._required: dict[Read, None] = {}
        # The reads that the operator's own request rests on. Even a minor failure of one fails the task.
        self._demanded: set[Read] = set()
        self._is_current: Callable[[Read], bool] = self._store.has

    def observe(self) -> ClusterView:
        scope = self._settings.scope
        announce("reading pods")
        pod_lists = [Search(*POD, namespace) for namespace in scope.namespaces or [""]]
        self._read(pod_lists)
        if all(isinstance(self._store.failure_of_list(search), Unreadable) for search in pod_lists):
            return self._snapshot(scope)
        self._read_namespaces(scope)
        announce("reading owners")
        self._read_what_the_rules_need(scope)
        self._read_owners(self._snapshot(scope).active_pods if self._all_owners else ())
        so_far = self._snapshot(scope)
        lendable = so_far.objects(*(kind.borrows for kind in self._settings.kinds.workloads.values() if kind.borrows))
        self._read_missing(so_far.borrower_searches(lendable))
        self._read_unless_forbidden(read for rule in self._rules for read in rule.needs_after_owners(so_far))
        self._read_unless_forbidden(key for pod in so_far.pods if pod.claims for key in so_far.claims_of(pod))
        self._read_unless_forbidden(nodes_to_read(so_far.pods))
        if self._assessor:
            whole = self._snapshot(scope)
            self._usage = self._assessor.first_look((w.work for w in idle_work.workloads(whole).values()), whole.now)
        return self._with_dependents(self._snapshot(scope))

    def foresee(self, scope: Scope, released: Released) -> ClusterView:
        """The last snapshot without what is `released`, and with what the rules then need."""
        self._released, self._usage = released, NOT_MEASURED
        self._read_what_the_rules_need(scope)
        return self._with_dependents(self._snapshot(scope))

    def look_again(self, findings: Sequence[Finding], released: Released) -> ClusterView:
        self._released = released
        if self._assessor:
            self._usage = self._assessor.look_again((f.subject.id for f in findings), self._transport.now() or 0.0)
        scope = Scope(tuple({finding.subject.namespace for finding in findings}), ())
        before = self._snapshot(scope)
        reads = protections.reads_of_all(before, findings)
        self._required = {}
        self._store.owner_statuses.clear()
        # An owner that is new since the first look is missing from that look's lists, and yet is not absent.
        self._is_current = set(reads).__contains__
        targets = _stopped_by(findings)
        namespaces = {target.key.namespace for target in targets}
        lists = self._reader.list_metadata(self._dependent_kinds, namespaces)
        dependents = self._dependents(targets, lists)
        reads += dependents
        self._read(reads, lists)
        self._remember_unread(dependents)
        self._read_owners(self._present(reads))
        return _with_failures(self._snapshot(scope), lists, namespaces)

    def warnings(self, refused: Iterable[failures.Right] = ()) -> list[str]:
        """About the failed reads of all looks that do not fail the task by themselves, and `refused` changes."""
        minor = {read: failure for read, failure in self._reader.minor_failures.items() if read not in self._demanded}
        return failures.warnings(minor, sorted(refused), self._reader.discovery)

    def _read_what_the_rules_need(self, scope: Scope) -> None:
        """What was read for a rule can show it what else it needs, so the rules are asked until nothing is new."""
        met: set[Need] = set()
        while True:
            so_far = self._snapshot(scope)
            asked = (need for needs in dict.fromkeys(rule.needs for rule in self._rules) for need in needs(so_far))
            new = [need for need in dict.fromkeys(asked) if need not in met]
            if not new:
                self._demand_what_was_requested(so_far)
                return
            met.update(new)
            required = [need.read for need in new if not need.if_allowed]
            self._read_missing(required)
            self._read_unless_forbidden(need.read for need in new if need.if_allowed)
            self._read_split_lists(scope)
            for need in new:
                self._refuse_if_mistyped(need)
            self._demanded.update(need.read for need in new if need.named_in)
            self._read_owners(self._present(required))

    def _read_split_lists(self, scope: Scope) -> None:
        """Where a cluster-wide list has failed, read the namespaces that matter."""
        split = [read for read in self._required if isinstance(read, Search) and self._reader.is_split(read)]
        workloads = self._settings.kinds.workloads
        # What holds quota can leak in any namespace. A workload matters only beside pods or such holders.
        for search in sorted(split, key=lambda search: search[:2] in workloads):
            if search[:2] in workloads:
                names = {each.key.namespace for each in self._store.all()} - {""}
            else:
                names = {each.key.name for each in self._store.all(NAMESPACE)}
            self._required.update(dict.fromkeys(self._reader.read_by_namespace(search, filter(scope.includes, names))))

    def _demand_what_was_requested(self, so_far: ClusterView) -> None:
        """A gang or an owner that the operator names must not be passed over with only a warning."""
        for read in (need.read for rule in self._rules if rule.on_request for need in rule.needs(so_far)):
            named = self._present([read]) if isinstance(read, Search) and read.labels.terms else []
            reads = (read, *so_far.lineage.ancestor_keys(named))
            self._demanded.update(each for each in reads if self._store.failure(each) is not Gap.NOT_GRANTED)

    def _refuse_if_mistyped(self, need: Need) -> None:
        group, kind = need.read[:2]
        failure = self._store.failure(need.read) if need.named_in else None
        if failure is Gap.NOT_SERVED:
            raise InputError(
                f"{need.named_in} names the kind {quoted(f'{kind}.{group}'.rstrip('.'))}, which this cluster does not "
                "have; write it as Kind.group, such as PyTorchJob.kubeflow.org."
            )
        if failure is Gap.ABSENT and kind == "Namespace" and isinstance(need.read, Key):
            raise InputError(f"{need.named_in} names the namespace {quoted(need.read.name)}, which does not exist.")

    def _with_dependents(self, so_far: ClusterView) -> ClusterView:
        """Read what would go with the objects that the rules would stop. It may have a keep mark and no pod."""
        findings = [each for rule in self._rules for each in rule.findings_in(so_far) if so_far.in_scope(each)]
        targets = _stopped_by(findings)
        if not targets:
            return so_far
        announce("reading dependents")
        known = self._reader.count, len(self._store.owner_statuses)
        namespaces = {target.key.namespace for target in targets}
        unlisted = [
            kind for kind in self._dependent_kinds if any(self._store.failure(Search(*kind, n)) for n in namespaces)
        ]
        seen = {each.key for target in targets for each in so_far.lineage.descendants(target)}
        self._read_unless_forbidden(read for each in findings if each.action for read in each.action.rests_on)
        lists = self._reader.list_metadata(unlisted, namespaces, reuse_earlier=True)
        dependents = self._dependents(targets, lists)
        self._read_missing(dependents)
        self._remember_unread(dependents)
        self._read_owners([each for each in self._present(dependents) if OWNER in each.annotations])
        has_read_more = known != (self._reader.count, len(self._store.owner_statuses))
        if self._all_owners and seen.issuperset(dependents) and not has_read_more:
            # Nothing is new, so what the rules have worked out from the snapshot need not be worked out again.
            so_far.unknown = self._unknown()
            return _with_failures(so_far, lists, namespaces)
        return _with_failures(self._snapshot(so_far.scope), lists, namespaces)

    @property
    def _dependent_kinds(self) -> list[tuple[str, str]]:
        return [*self._settings.kinds.of_work, *POD_GROUPS, KUEUE_WORKLOAD, CLAIM, VOLUME_CLAIM]

    def _dependents(self, targets: Sequence[Resource], lists: MetadataLists) -> dict[Key, Resource]:
        """What the garbage collector would take with `targets`, as far as the store and `lists` show it."""
        listed = [each for found in lists.values() if isinstance(found, list) for each in found]
        for search, found in lists.items():
            # Their metadata is all that is needed of them, so the right to list them is enough.
            if search[:2] == VOLUME_CLAIM and isinstance(found, list):
                self._store.put_search(search, found)
        namespaces = {target.key.namespace for target in targets}
        everything = (*self._store.all(), *self._store.unread(), *listed)
        known = {each.uid: each for each in everything if each.key.namespace in namespaces}
        # Work can hang under a target through objects of kinds that are not listed, so those owners are read.
        not_between = {*self._dependent_kinds, NODE, NAMESPACE}
        level, seen = list(known.values()), set(known)
        while between := {
            r for each in level for r in each.references if r.uid not in seen and r.key[:2] not in not_between
        }:
            seen.update(reference.uid for reference in between)
            self._read_unless_forbidden(reference.key for reference in between)
            level = self._present(reference.key for reference in between)
            known.update((owner.uid, owner) for owner in level)
        children = children_by_owner(known.values())
        return {child.key: child for target in targets for child in descendants(target, children)}

    def _remember_unread(self, dependents: Mapping[Key, Resource]) -> None:
        """A dependent that cannot be read is still a dependent, and must block what would take it along."""
        for key, metadata in dependents.items():
            if isinstance(failure := self._store.get(key), Unreadable):
                self._store.put_unread(metadata, failure)

    def _snapshot(self, scope: Scope) -> ClusterView:
        now, unknown = self._transport.now(), self._unknown()
        if now is None and not unknown:
            raise InputError("The API server's replies have no Date header, so no age can be measured; mend the proxy.")
        view = ClusterView(self._store, self._settings, scope, now or 0.0, unknown, self._released)
        view.usage = self._usage
        return view

    def _read(self, reads: Iterable[Read], lists: MetadataLists | None = None) -> None:
        listed = list(reads)
        self._reader.read(listed, lists)
        self._required.update(dict.fromkeys(listed))

    def _read_missing(self, reads: Iterable[Read]) -> None:
        listed = list(dict.fromkeys(reads))
        self._reader.read(read for read in listed if not self._is_current(read))
        self._required.update(dict.fromkeys(listed))

    def _read_unless_forbidden(self, reads: Iterable[Read]) -> None:
        listed = list(dict.fromkeys(reads))
        self._reader.read(read for read in listed if not self._is_current(read))
        for read in listed:
            answer = self._store.failure(read)
            if not (isinstance(answer, Unreadable) and answer.forbidden):
                self._required[read] = None

    def _read_namespaces(self, scope: Scope) -> None:
        if scope.namespaces is None:
            self._read([Search("", "Namespace")])
        else:
            self._read(map(namespace_key, scope.namespaces))
        for name in scope.namespaces or scope.named:
            if self._store.get(namespace_key(name)) is Gap.ABSENT:
                raise InputError(
                    f"There is no namespace {quoted(name)} in this cluster; check the name and the context."
                )

    def _read_owners(self, resources: Sequence[Resource]) -> None:
        seen: set[str] = set()
        while resources:
            lineage, with_marks = self._lineage(), [each for each in resources if OWNER in each.annotations]
            if self._judge:
                statuses = self._store.owner_statuses
                marks = {lineage.foreign_owner(resource) for resource in with_marks}
                foreign = (marks | all_labelled_owners(self._settings, resources)) - statuses.keys()
                statuses.update(self._judge.statuses(filter(None, foreign)))
            if marked := {r.key.namespace for each in with_marks for r in lineage.owners(each) if r.by_mark}:
                # A mark is resolved by its UID, so all the pods of its namespace have to be known.
                unlisted = [name for name in marked if not self._store.has(Search(*POD, name))]
                self._read_unless_forbidden(r for name in unlisted for r in (Search(*POD, name), namespace_key(name)))
                lineage = self._lineage() if unlisted else lineage
            references = {reference for resource in resources for reference in lineage.owners(resource)}
            self._read_missing(reference.key for reference in references if not reference.by_mark)
            # Anyone can write a mark, so one that points where this run may not look must not fail the run.
            self._read_unless_forbidden(reference.key for reference in references if reference.by_mark)
            owners = [lineage.resolve(reference) for reference in references if reference.uid not in seen]
            resources = [owner for owner in owners if isinstance(owner, Resource)]
            seen.update(owner.uid for owner in resources)

    def _lineage(self) -> Lineage:
        return Lineage(self._store, self._settings, 0.0)

    def _present(self, reads: Iterable[Read]) -> list[Resource]:
        present: list[Resource] = []
        for read in dict.fromkeys(reads):
            answer = self._store.matching(read) if isinstance(read, Search) else self._store.get(read)
            present += answer if isinstance(answer, list) else [answer] if isinstance(answer, Resource) else []
        return present

    def _unknown(self) -> list[Unknown]:
        """The failed reads that fail the task."""
        failed: dict[Read, Unreadable] = {}
        for read in self._required:
            failure = self._store.failure(read)
            if isinstance(read, Search) and failure is Gap.NOT_GRANTED:
                failure = self._store.failure_of_list(read)
            if isinstance(failure, Unreadable) and (not failure.is_minor or read in self._demanded):
                failed[read] = failure
        return [*failures.unknowns(failed), *unknowns(self._store.owner_statuses.items()), *self._usage.unknown]


def _with_failures(snapshot: ClusterView, lists: MetadataLists, namespaces: Iterable[str]) -> ClusterView:
    """A list of dependents that failed may hide a keep mark."""
    for search, failure in lists.items():
        # A sweep does not demand rights for kinds that it has no other use for.
        if isinstance(failure, Unreadable) and not failure.forbidden:
            if not failure.is_minor and not any(failure.error == unknown.error for unknown in snapshot.unknown):
                snapshot.unknown = [*snapshot.unknown, *failures.unknowns({search: failure})]
            for namespace in [search.namespace] if search.namespace else namespaces:
                snapshot.hidden_dependents[namespace] = f"could not read {search}: {failure.error}"
    return snapshot


def _stopped_by(findings: Iterable[Finding]) -> list[Resource]:
    return [finding.action.affected for finding in findings if finding.action and finding.action.stops_dependents]
