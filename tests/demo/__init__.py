"""Plants leaks beside live work on a lab cluster, runs cleanup.yml, and checks what it did."""
