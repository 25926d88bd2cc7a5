"""Finds the Kubernetes objects that a name stands for, and reads them with their owners."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .._ansible import kubernetes
from .._ansible.policy import parse_policy
from .._ansible.task import Task
from .._core.text import quoted
from .._kube.cluster import Cluster
from .._kube.model.holders import CLAIM, KUEUE_WORKLOAD, POD_GROUPS
from .._kube.model.kinds import NODE, POD
from .._kube.model.resources import Key, Resource, namespace_key
from .._kube.model.scope import Scope
from .._kube.model.settings import Settings
from .._kube.model.snapshot import Snapshot
from .._kube.model.store import Gap, Read, Search, Unreadable
from .._kube.observe.reader import MetadataLists, Reader
from .._kube.rule import Finding, Need, Rule
from .._kube.rules.catalog import GANG_RULES, SWEEP_RULES
from .._owners.judge import Judge
from .description import Lookup
from .kube_facts import Facts
from .question import Question


def look_up(task: Task, question: Question) -> Lookup:
    settings, transport = Settings.parse(task.options), kubernetes.connect(task)
    policy, scope = parse_policy(task.options, SWEEP_RULES), settings.scope
    reader = Reader(transport, settings.kinds, task.deadline, policy.concurrency, cluster_wide=not scope.namespaces)
    kinds = [*settings.kinds.of_work, *POD_GROUPS, KUEUE_WORKLOAD, CLAIM] if question.namespace else [NODE]
    lists = reader.list_metadata(kinds, [question.namespace])
    listed = _present(lists)
    # An owner of a kind that is not listed is known from the references to it.
    keys = {key for each in listed for key in (each.key, *(reference.key for reference in each.references))}
    named = reader.metadata(sorted(key for key in keys if _is_named(key, question)))
    found = [each for each in named.values() if isinstance(each, Resource)]
    if not found:
        failures = (*lists.items(), *named.items())
        unread = {failure.error: read for read, failure in failures if isinstance(failure, Unreadable)}
        problems = [f"Could not read {read}: {error}" for error, read in list(unread.items())[:3]]
        if problems and question.namespace and not scope.includes(question.namespace):
            problems = [f"The namespace {question.namespace} is out of scope, and cannot be read."]
        return Lookup((), _near_matches(reader, scope, question, listed), [*problems, *_no_namespace(reader, question)])

    def nothing(cluster: Snapshot) -> Iterable[Finding]:
        return ()

    # The observer reads what a rule needs, and the owners of that. A sweep reads no idle or finished workload.
    reads: list[Read] = [
        *(each.key for each in found),
        *(Search(*kind, question.namespace) for kind in _kinds_below(found, listed)),
    ]
    rules = [*policy.enabled((*GANG_RULES, *SWEEP_RULES)), Rule(nothing, needs=lambda cluster: map(Need, reads))]
    is_outside = question.namespace and not scope.includes(question.namespace)
    wide = replace(settings, scope=Scope((question.namespace,), ())) if is_outside else settings
    judge = Judge(task.options, task.deadline) if "owner" in task.options else None
    wide = replace(wide, labelling_systems=judge.labelling_systems) if judge else wide
    view = Cluster(transport, wide, rules, task.deadline, policy.concurrency, judge=judge).observe()
    facts = Facts(view, scope, task.options)
    return Lookup([facts.describe(each) for each in found])


def _present(lists: MetadataLists) -> list[Resource]:
    return [each for outcome in lists.values() if isinstance(outcome, list) for each in outcome]


def _is_named(key: Key, question: Question) -> bool:
    return question.names(key.group, key.kind, key.name)


def _kinds_below(found: Sequence[Resource], listed: Sequence[Resource]) -> set[tuple[str, str]]:
    uids = {each.uid for each in found}
    return {each.key[:2] for each in listed if any(reference.uid in uids for reference in each.references)} - {POD}


def _no_namespace(reader: Reader, question: Question) -> Iterator[str]:
    key = namespace_key(question.namespace)
    if question.namespace and reader.metadata([key])[key] is Gap.ABSENT:
        yield f"There is no namespace {quoted(question.namespace)}."


def _near_matches(reader: Reader, scope: Scope, question: Question, listed: Sequence[Resource]) -> list[str]:
    """From its namespace, and from the nodes, the pods and the pods' owners of the sweep's scope."""
    pods = _present(reader.list_metadata([POD], scope.namespaces or [""]))
    nodes = _present(reader.list_metadata([NODE], [""])) if question.namespace else []
    keys = {each.key for each in (*listed, *pods, *nodes)}
    keys.update(r.key for pod in pods if pod.key.namespace != question.namespace for r in pod.references)
    # What is left of an owner that is gone.
    orphans = (each.key for each in listed if any(_is_named(r.key, question) for r in each.references))
    near = question.closest(Question(key.namespace, "", key.name) for key in keys)
    return list(dict.fromkeys([*sorted(f"{key.namespace}/{key.name}" for key in orphans)[:3], *near]))
