---
# The image in which AWX runs the playbooks. The collection is not in it: that comes from the project.
version: 3
images:
  base_image:
    # Any image with dnf and Python 3.12 packages. Name yours with --build-arg EE_BASE_IMAGE=...
    name: registry.example.com/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  python: requirements.txt
  system:
    # For Slurm head nodes.
    - openssh-clients [platform:rpm]
