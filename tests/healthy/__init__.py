"""The campaign of healthy fleets. See docs/evidence.md."""
