"""One module a comparison, with `add_arguments(parser)` and `run(options)`. Its docstring is its help."""

from benchmarks.comparisons import gang, slurm, sweep

COMPARISONS = {"sweep": sweep, "gang": gang, "slurm": slurm}
