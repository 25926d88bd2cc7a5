"""One module a comparison, with `add_arguments(parser)` and `run(options)`. Its docstring is its help."""

from benchmarks.comparisons import sweep

COMPARISONS = {"sweep": sweep}
