"""Shared by the tests, the demo and the benchmarks."""
