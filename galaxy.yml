---
namespace: noleak
name: cluster
version: 0.3.2
readme: README.md
authors:
  - The noleak.cluster contributors
description: Frees the accelerators that dead orchestrators leave held, and never stops live work.
license:
  - GPL-3.0-or-later
tags: [infrastructure, cloud, kubernetes, slurm, gpu, cleanup]
# Galaxy requires an address. Replace this one before publishing.
repository: https://git.example.org/noleak/cluster
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/.*"
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - awx.yml
  - cleanup.yml
  - collections
  - execution-environment.yml
  - extensions
  - history
  - plan.json
  - pyproject.toml
  - reports
  - requirements-dev.txt
  - tests
