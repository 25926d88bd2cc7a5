"""A seeded fault campaign: `make chaos`. docs/evidence.md describes it."""
