"""One module a comparison, with `add_arguments(parser)` and `run(options)`. Its docstring is its help."""

from benchmarks.comparisons import delete, gang, growth, idle, jobs, requests, scale, slurm, sweep, usage

COMPARISONS = {
    each.__name__.rpartition(".")[2]: each
    for each in (sweep, requests, idle, delete, gang, slurm, jobs, scale, usage, growth)
}
