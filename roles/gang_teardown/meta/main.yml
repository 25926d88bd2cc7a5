---
galaxy_info:
  author: The noleak.cluster contributors
  description: Remove the workers of a gang whose leader has ended
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
