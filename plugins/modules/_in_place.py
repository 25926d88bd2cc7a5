#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _in_place
short_description: Run another module of this collection from the controller's own files
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Private. The action plugins use it on the controller, where packing a module and compiling it anew would take longer
    than sweeping a small cluster.
"""

EXAMPLES = r"""
# It has no use in a playbook.
"""

import importlib
import os
import sys

# Ansible packs only what a module is seen to import, and the other module needs this too.
from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    if "_NOLEAK_MODULE" not in os.environ:
        AnsibleModule(argument_spec={}).fail_json(
            msg="This module is private; use orphan_sweep or one of its siblings."
        )
    folder, name = os.environ["_NOLEAK_PLUGINS"], os.environ["_NOLEAK_MODULE"]
    plugins = "ansible_collections.noleak.cluster.plugins"
    sys.modules[plugins].__path__ = [folder]
    sys.modules[f"{plugins}.modules"].__path__ = [os.path.join(folder, "modules")]
    importlib.import_module(f"{plugins}.modules.{name}").main()


if __name__ == "__main__":
    main()
