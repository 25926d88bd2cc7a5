"""Lets the tests' playbooks share Ansible's packed modules. Packing is a quarter of a short run."""

import os

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "packed_once"

    def v2_playbook_on_start(self, playbook):
        own = os.path.join(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        if not os.path.exists(own):
            os.symlink(os.environ["TEST_PACKED_MODULES"], own)
