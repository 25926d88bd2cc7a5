"""Ansible's private API is used in one file, which fails when a part of it moves."""

import re
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleError
from ansible_collections.noleak.cluster.plugins.plugin_utils import _ansible_api

from support.running import ROOT

PRIVATE = re.compile(
    r"\.(_task|_templar|_connection|_display|_loader|_play_context|_shared_loader_obj|_inventory\.|_execute_module"
    r"|_find_needle|_remove_tmp_path|raw_get)\b|_supports_|_requires_connection|ActionBase|DEFAULT_LOCAL_TMP"
    r"|ansible\._|from ansible\S* import _"
)


def test_no_other_file_uses_it():
    files = [*(ROOT / "plugins/action").glob("*.py"), *(ROOT / "plugins/plugin_utils").rglob("*.py")]

    assert [file.name for file in files if PRIVATE.search(file.read_text())] == ["_ansible_api.py"]


def action_with(**task):
    action = object.__new__(type("Concrete", (_ansible_api.ModuleAction,), {"run": None}))
    action._task = SimpleNamespace(**task)
    return action


def test_a_field_of_the_task_that_has_moved_is_named():
    with pytest.raises(AnsibleError, match=r"has no _task\.environment, which noleak\.cluster needs"):
        action_with(args={}, async_val=0, check_mode=False).require_api()


def test_an_inventory_that_cannot_be_checked_does_not_pass():
    with pytest.raises(AnsibleError, match=r"has no _inventory\._inventory\.processed_sources"):
        action_with(get_variable_manager=object).parsed_inventory_sources()
