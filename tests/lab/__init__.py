"""Throw-away real clusters for the demo, the tests and the benchmarks. See docs/lab.md."""
