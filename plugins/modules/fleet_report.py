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
  - It runs on the controller.
options:
  fail_on:
    description:
      - V(leaks) also fails a host on which a leak was released or, in check mode, would be.
      - V(never) shows the problems as warnings.
    type: str
    choices: [problems, leaks, never]
    default: problems
"""

EXAMPLES = r"""
- name: Conclude
  noleak.cluster.fleet_report:
"""

RETURN = ""
