---
name: Test

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lab:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The Slurm lab needs Debian, and the right to make namespaces.
    container:
      image: python:3.11-bookworm
      options: --privileged --init
    env:
      # The lab's real kubelets are untested on cgroup v2. The kind job has real ones.
      NOLEAK_KUBELETS: stand-in
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install --yes --no-install-recommends iproute2 systemd
      - run: make lint
      - run: make sanity
      - run: make test

  kind:
    # The runner has its own Docker and kind, so `make test-kind` uses those.
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test-kind
