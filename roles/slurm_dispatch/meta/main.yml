---
galaxy_info:
  author: The noleak.cluster contributors
  description: Install the dispatch ledger and noleak-sbatch, or write one record
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
