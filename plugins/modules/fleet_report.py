#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Conclude a playbook that ran this collection's roles
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Fails each host on which a role of this collection has had a problem in this playbook.
  - Writes the reports, once for the whole fleet, and publishes its summary as the custom stat C(noleak), which AWX
    keeps as a job artifact.
  - It runs on the controller, does the same in check mode, and never reports a change.
notes:
  - Ansible discards the stats of a task that fails. To keep them, run it twice as in the examples.
options:
  fail_on:
    description:
      - V(leaks) also fails a host on which a leak was released or, in check mode, would be.
      - V(never) shows the problems as warnings.
    type: str
    choices: [problems, leaks, never]
    default: problems
  report_dir:
    description:
      - The folder on the controller that receives C(report.json), C(report.html) and C(noleak.prom). It is created if
        it is missing. A relative path starts at the working directory.
      - By default the variable C(noleak_report_dir). With neither, no files are written.
      - A folder that cannot be written fails the task whatever O(fail_on) is.
    type: path
"""

EXAMPLES = r"""
- name: Report, and publish the summary even if a host had a problem
  noleak.cluster.fleet_report:
    report_dir: /var/lib/noleak
  run_once: true
  failed_when: false

- name: Fail unless all went well
  noleak.cluster.fleet_report:
    report_dir: /var/lib/noleak
"""

RETURN = ""
