"""The jobs that hold GPUs, in the terms in which they are measured."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..._core.times import latest
from ..._idle import work as idle
from ..._usage.reading import Holder
from ..hostlist import names_in
from ..model import GPU, Job, Node
from .promises import identity_of
from .unreadable import describe_unreadable
from .view import JobsView, ids_of
from .work import Work


def with_gpus(cluster: JobsView) -> dict[str, Work]:
    """By the id of the subject of their findings."""
    in_scope = (work for work in cluster.work_by_task if all(map(cluster.is_in_partitions, work.jobs)))
    return {work.target or str(work.jobs[0].id): work for work in in_scope if any(job.gpus_held for job in work.jobs)}


def as_idle_work(cluster: JobsView, work_id: str, work: Work) -> idle.Work:
    obstacles = {job.id: obstacle for job in work.jobs if (obstacle := _obstacle(job))}
    running = [job for job in work.jobs if job.id not in obstacles]
    notice = cluster.notices.get(identity_of(cluster.name, work_id, work.jobs))
    return idle.Work(
        work_id,
        f"job {work_id}",
        cluster.sites.of_jobs(work.jobs, cancelled=True),
        tuple(_part(cluster, job) for job in running if job.gpus),
        idle.latest_change(
            idle.Change(_running_since(job) or 0, f"job {job.id} started or was resumed") for job in running
        ),
        min(obstacles.values(), default=""),
        tuple((str(job_id), idle.NOT_RUNNING) for job_id in obstacles),
        notice_given=notice.given if notice else None,
    )


def other_names(nodes: Iterable[Node]) -> dict[str, tuple[str, ...]]:
    """An exporter gives the name of its machine, which on a cloud node is not Slurm's name for it."""
    return {node.name: (node.hostname, node.address) for node in nodes if node.has_address}


def _obstacle(job: Job) -> str:
    if job.unreadable:
        return describe_unreadable(job)
    # A suspended job keeps its GPUs, and is not to blame for their silence.
    if job.state != {"RUNNING"}:
        return f"job {job.id} is {'+'.join(sorted(job.state))}"
    return "" if job.started and names_in(job.nodes) else f"Slurm does not say when and where job {job.id} started"


def _running_since(job: Job) -> float | None:
    """A requeued job keeps its id, and has the start of its present run."""
    return latest(job.started, job.resumed or 0)


def _part(cluster: JobsView, job: Job) -> idle.Part:
    nodes = tuple(names_in(job.nodes))
    holder = Holder(
        str(job.id),
        job.gpus,
        _running_since(job),
        window=0,
        job_ids=tuple(dict.fromkeys((str(job.id), *ids_of(job)))),
        nodes=nodes,
        node_of_host=_node_of_host(nodes, cluster.other_node_names),
    )
    return idle.Part(holder, {str(job.id): {GPU: job.gpus}})


def _node_of_host(nodes: Iterable[str], names: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    return {name: node for node in nodes for name in names.get(node, ())}
