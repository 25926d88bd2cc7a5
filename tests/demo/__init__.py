"""Plants leaks beside live work on lab clusters, runs cleanup.yml, and checks what it did."""
