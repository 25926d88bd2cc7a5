"""Real kind on a real Docker engine, for a machine that has neither. See docs/lab.md."""
