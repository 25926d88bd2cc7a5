"""Deals shapes out to numbered fleets, runs them in batches, and sums up."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor, as_completed

from healthy.kube import batch as kube_batch
from healthy.slurm import batch as slurm_batch
from healthy.slurm import jobs, nodes
from healthy.verdict import Fleet, Verdict, surviving
from lab.slurm import VERSIONS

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


def run_fleets(fleets, products, slurm_version=VERSIONS[-1], progress=lambda done, verdicts: None, jobs=1):
    """A verdict for each product. Each batch has a new lab, so that a sweep's cost does not grow."""
    verdicts, done = {product: Verdict() for product in products}, 0
    in_kubernetes = [fleet for fleet in fleets if fleet.system == "kubernetes"]
    in_slurm = [fleet for fleet in fleets if fleet.system != "kubernetes"]
    with contextlib.ExitStack() as stack:
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        # Slurm's batches wait the most, so they must not be the last to run.
        sizes = {
            pool.submit(_run_batch, run, batch, list(verdicts)): len(batch)
            for group, run in ((in_slurm, slurm_batch.runner(slurm_version)), (in_kubernetes, kube_batch.run))
            for batch in (group[start : start + BATCH] for start in range(0, len(group), BATCH))
        }
        for ended in as_completed(sizes):
            for product, verdict in ended.result().items():
                verdicts[product].add(verdict)
            done += sizes[ended]
            progress(done, verdicts)
    return verdicts


def _run_batch(run, batch, products):
    verdicts = {product: Verdict() for product in products}
    with surviving(verdicts.values(), f"the batch of the seeds {batch[0].seed} to {batch[-1].seed}"):
        run(batch, verdicts)
        for verdict in verdicts.values():
            verdict.fleets.update(fleet.system for fleet in batch)
    return verdicts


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
            f"Shapes: {verdict.shapes.total()} planted, {len(verdict.shapes)} of {len(SHAPES)} different ones",
            f"By shape: {tally(verdict.shapes)}",
            f"Runs: {tally(verdict.runs)}",
            f"Control leaks found: {verdict.controls_found}",
            f"Failed runs, missed control leaks and harness errors: {sum(not each.shape for each in verdict.failures)}",
            f"Shapes that failed: {tally(verdict.failed_shapes)}",
        ]
    )
