"""Options are declared in code, in the module's documentation and in its role. All three must agree."""

import json
import os
import subprocess

import pytest
import yaml
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS

from support.role_specs import ROLES, role_spec
from support.running import BIN, ROOT, playbook_env


@pytest.fixture(scope="module")
def documented():
    names = [f"noleak.cluster.{name}" for name in SPECS]
    output = subprocess.check_output(
        [BIN / "ansible-doc", "--json", *names], cwd=ROOT, env=playbook_env(os.environ), stdin=subprocess.DEVNULL
    )
    return {name.rpartition(".")[2]: entry for name, entry in json.loads(output).items()}


def shape(options, nested):
    return {
        name: (
            *(option.get(key) or None for key in ("type", "elements", "default", "choices", "aliases", "required")),
            shape(option.get(nested, {}), nested),
        )
        for name, option in options.items()
    }


@pytest.mark.parametrize("module", SPECS)
def test_the_documentation_matches_the_options(documented, module):
    assert shape(documented[module]["doc"]["options"], "suboptions") == shape(SPECS[module], "options")


@pytest.mark.parametrize("role", ROLES)
def test_the_role_declares_the_options_of_its_module(documented, role):
    stored = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())

    assert stored == role_spec(role, documented[role]["doc"]), "run: make generated"
