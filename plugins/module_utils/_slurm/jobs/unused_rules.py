"""GPUs that are set aside for somebody who does not use them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Holding, Subject, Suspect
from ..._core.text import counted, printable, some
from ..._core.times import latest
from ..hostlist import names_in
from ..model import GPU, Node
from ..reservations import Reservation, reservation_id
from .finding import Finding, Target
from .job_rules import cancelling
from .snapshot import Snapshot
from .step_history import is_interactive
from .work import Work

RESERVATION = "SlurmReservation"
_NO_STEP = "it is an interactive allocation, and has had no step"
_NOT_KNOWN = (
    "Slurm's accounting has no record of its steps, so `reap` cancels it only once sweeps have seen that no step was "
    "started for min_age"
)
_ASK_ITS_USERS = "ask its users; Flags=PURGE_COMP makes Slurm end a reservation that has no jobs"


def allocation_unused(cluster: Snapshot) -> Iterator[Finding]:
    """An interactive allocation holds GPUs and runs no step. Its user may still work on its nodes over ssh."""
    stepless = cluster.stepless.since
    for work in cluster.work if stepless else ():
        if not is_interactive(work) or not all(job.id in stepless for job in work.jobs):
            continue
        if _is_measured_as_busy(cluster, work):
            continue
        target, began = cancelling(cluster, work), latest(*(job.started for job in work.jobs))
        began = began and max(began, *(job.resumed or 0 for job in work.jobs))
        if since := latest(began, *(stepless[job.id] for job in work.jobs)):
            yield Suspect(target, Evidence(_NO_STEP, since), work.jobs)
        if not (since and cluster.stepless.is_accounted):
            # This one is listed while the other is unknown or too young.
            evidence = Evidence("it is an interactive allocation, and has no step now", began, since_is_bound=True)
            yield Suspect(replace(target, action=None), evidence, work.jobs, _NOT_KNOWN)


def _is_measured_as_busy(cluster: Snapshot, work: Work) -> bool:
    holdings = cluster.usage.with_uses([Holding(str(job.id), "", {GPU: job.gpus}) for job in work.jobs])
    return any(each.use and any(each.use.busy.values()) for each in holdings)


def rests_on_steps(finding: Finding) -> bool:
    return finding.evidence.text == _NO_STEP


def about_steps(cluster: Snapshot) -> list[str]:
    failure = cluster.stepless.failure
    return [f"Allocations were not checked for steps: {failure}."] if failure and not cluster.unknown else []


def reservation_unused(cluster: Snapshot) -> Iterator[Finding]:
    """A reservation keeps GPUs from other jobs, and its own do not come. Ending it is an administrator's choice."""
    for reservation, nodes, holdings in _unused(cluster):
        if reservation.gpus is None:
            text = f"no job runs on {counted(len(nodes), 'reserved node')}: {some(node.name for node in nodes)}"
        else:
            text = f"it reserves {counted(reservation.gpus, 'GPU')}, and no job runs in it"
        since = max(reservation.started, *(node.last_activity or 0 for node in nodes))
        name = printable(reservation.name, 100)
        subject = Subject(RESERVATION, holdings[0].namespace, name, reservation_id(reservation))
        target = Target(subject, holdings={each.id: each.devices for each in holdings})
        # On a node that other jobs share, Slurm keeps no time of the last job in the reservation.
        yield Suspect(target, Evidence(text, since, since_is_bound=reservation.gpus is not None), advice=_ASK_ITS_USERS)


def about_reservations(cluster: Snapshot) -> list[str]:
    return [f"Reservations were not checked: {cluster.reservations_failure}."] if cluster.reservations_failure else []


def reservation_of(cluster: Snapshot, finding: Finding) -> Reservation:
    return cluster.reservations_by_id[finding.subject.id]


def reserved_nodes(cluster: Snapshot, finding: Finding) -> list[str]:
    reservation = reservation_of(cluster, finding)
    return [name for name in reservation.nodes if reservation.gpus or f"reserved/{name}" in finding.target.holdings]


def reserved_holdings(cluster: Snapshot) -> list[Holding]:
    """The reserved GPUs that no job holds. Reservations can overlap."""
    return list({each.id: each for _reservation, _nodes, holdings in _unused(cluster) for each in holdings}.values())


def _unused(cluster: Snapshot) -> Iterator[tuple[Reservation, list[Node], list[Holding]]]:
    running = [job for job in cluster.jobs or () if "PENDING" not in job.state] if cluster.reservations else []
    in_use = {name for hostlist in {job.nodes for job in running} for name in names_in(hostlist)}
    with_jobs = {job.reservation for job in running}
    for reservation in cluster.reservations:
        holders = printable(reservation.holders, 60)
        nodes = [node for name in reservation.nodes if (node := cluster.nodes.get(name)) and _could_work(node, cluster)]
        if reservation.gpus is None:
            # The node's own state also shows the jobs that this user may not see.
            nodes = [node for node in nodes if node.name not in in_use and "IDLE" in node.state]
            holdings = [Holding(f"reserved/{node.name}", holders, {GPU: node.gpus}) for node in nodes]
        elif reservation.gpus and reservation.name not in with_jobs:
            holdings = [Holding(reservation_id(reservation), holders, {GPU: reservation.gpus})]
        else:
            continue
        if nodes:
            yield reservation, nodes, holdings


def _could_work(node: Node, cluster: Snapshot) -> bool:
    """The rules about nodes count those that are out of service, and one that is off holds no GPUs."""
    is_in_scope = cluster.partitions is None or not cluster.partitions.isdisjoint(node.partitions)
    barred = ("DOWN", "DRAIN", "FAIL", "FUTURE", "MAINTENANCE", "POWERED_DOWN", "POWERING_DOWN", "POWERING_UP")
    return bool(node.gpus) and is_in_scope and node.state.isdisjoint(barred)
