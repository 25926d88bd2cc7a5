"""Side-by-side measurements on a lab cluster; docs/performance.md gives the method."""
