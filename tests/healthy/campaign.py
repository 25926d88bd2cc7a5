"""Deals shapes out to numbered fleets, runs them in batches, and sums up."""

import random
from functools import partial
from itertools import repeat

from healthy.kube import batch as kube_batch
from healthy.slurm import batch as slurm_batch
from healthy.slurm import jobs, nodes
from healthy.verdict import Failure, Fleet, Verdict, surviving
from lab.slurm import VERSIONS
from support.workers import work_through

# system: (its shapes, its share of the fleets, the most shapes in a fleet). Slurm's fleets cost more.
SYSTEMS = {
    "kubernetes": (kube_batch.SHAPES, 18, 5),
    "slurm-jobs": (jobs.SHAPES, 1, 3),
    "slurm-nodes": (nodes.SHAPES, 1, 3),
}
SHAPES = {shape.__name__: (system, shape) for system, (shapes, _, _) in SYSTEMS.items() for shape in shapes}
BATCH = 250


def deal(seed, only=None):
    """The fleet of a seed, or one that has only the shape of that name."""
    if only:
        system, shape = SHAPES[only]
        return Fleet(seed, system, (shape,))
    draw = random.Random(seed)
    (system,) = draw.choices(list(SYSTEMS), [share for _, share, _ in SYSTEMS.values()])
    shapes, _, most = SYSTEMS[system]
    return Fleet(seed, system, tuple(draw.sample(shapes, draw.randint(2, most))))


def run_fleets(fleets, products, slurm_version=VERSIONS[-1], progress=lambda done, verdicts: None, jobs=1, scoped=100):
    """A verdict for each product. `scoped` is the percentage of fleets that the sweep with `namespaces` gets."""
    verdicts, done = {product: Verdict() for product in products}, 0
    of_kubernetes = [(partial(kube_batch.run, scoped=scoped), each) for each in _batches(fleets, "kubernetes")]
    of_slurm = [(slurm_batch.runner(slurm_version), each) for each in _batches(fleets, "slurm")]
    # Slurm's batches wait the most, so they must not be the last to run.
    batches = of_slurm + of_kubernetes

    def note(position, found):
        nonlocal done
        _, batch = batches[position]
        lost = Verdict(failures=[Failure(None, None, _name(batch), "HARNESS ERROR: its process has died")])
        for verdict, own in zip(verdicts.values(), found or repeat(lost), strict=False):
            verdict.add(own)
        done += len(batch)
        progress(done, verdicts)

    work_through(batches, lambda _stack: lambda item: _run_batch(*item, list(verdicts)), note, jobs)
    return verdicts


def _batches(fleets, system):
    """Each has a new lab, so that a sweep's cost does not grow."""
    own = [fleet for fleet in fleets if fleet.system.startswith(system)]
    return [own[start : start + BATCH] for start in range(0, len(own), BATCH)]


def _name(batch):
    return f"the batch of the seeds {batch[0].seed} to {batch[-1].seed}"


def _run_batch(run, batch, products):
    verdicts = {product: Verdict() for product in products}
    with surviving(verdicts.values(), _name(batch)):
        run(batch, verdicts)
        for verdict in verdicts.values():
            verdict.fleets.update(fleet.system for fleet in batch)
    return list(verdicts.values())


def failure_lines(failures):
    """One entry for each plot, however many runs failed on it."""
    by_plot = {}
    for failure in failures:
        by_plot.setdefault(failure[:2] if failure.shape else failure, []).append(failure)
    for same in by_plot.values():
        seed, shape, _, _, planted = same[0]
        what = "\n    ".join(dict.fromkeys(failure.what for failure in same if failure.run == same[0].run))
        again = "" if seed is None else f"--seed {seed} --fleets 1" + (f" --shape {shape}" if shape else "")
        runs = "; ".join(dict.fromkeys(failure.run for failure in same))
        yield "\n    ".join(filter(None, [f"FAILED {again}", what, f"in: {runs}", planted and f"planted: {planted}"]))


def summary(verdict):
    def tally(counts):
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or "none"

    return "\n".join(
        [
            f"Fleets: {tally(verdict.fleets)}",
            f"Kubernetes fleets that were also swept with namespaces: {verdict.scoped_fleets}",
            f"Shapes: {verdict.shapes.total()} planted, {len(verdict.shapes)} of {len(SHAPES)} different ones",
            f"By shape: {tally(verdict.shapes)}",
            f"Runs: {tally(verdict.runs)}",
            f"Control leaks found: {verdict.controls_found}",
            f"Failed runs, missed control leaks and harness errors: {sum(not each.shape for each in verdict.failures)}",
            f"Shapes that failed: {tally(verdict.failed_shapes)}",
        ]
    )
