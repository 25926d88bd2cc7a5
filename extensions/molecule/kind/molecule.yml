---
# The rest is in ../config.yml.
scenario:
  name: kind
