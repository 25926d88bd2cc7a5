"""Options are declared in code, in the module's documentation and in its role. All three must agree."""

import json
import os
import re
import subprocess

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS

from support.return_docs import MODULES, with_shared_returns
from support.role_specs import ROLES, role_spec
from support.running import BIN, ROOT, playbook_env


@pytest.fixture(scope="module")
def documented():
    names = [f"noleak.cluster.{name}" for name in SPECS]
    output = subprocess.check_output(
        [BIN / "ansible-doc", "--json", *names], cwd=ROOT, env=playbook_env(os.environ), stdin=subprocess.DEVNULL
    )
    return {name.rpartition(".")[2]: entry for name, entry in json.loads(output).items()}


def stored_spec(role):
    return yaml.load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text(), yaml.CSafeLoader)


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
    assert stored_spec(role) == role_spec(role, documented[role]["doc"]), "run: make generated"


@pytest.mark.parametrize("role", ROLES)
def test_the_role_leaves_every_refusal_to_its_module(role):
    """A refusal by Ansible's own check would take the host out of the playbook, and could print a secret."""
    options = stored_spec(role)["argument_specs"]["main"]["options"]
    # The last stands for a `!vault` value, which in ansible-core 2.16 is not a string.
    for value in ("a, b", "", None, 8, False, ["a", None], {"token": "secret"}, object()):
        assert ArgumentSpecValidator(options).validate(dict.fromkeys(options, value)).error_messages == []


@pytest.mark.parametrize("role", ROLES)
def test_the_readme_of_a_role_has_an_example_that_its_module_accepts(role):
    text = (ROOT / "roles" / role / "README.md").read_text()
    variables = stored_spec(role)["argument_specs"]["main"]["options"]
    plays = yaml.safe_load(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    (example,) = plays[-1]["roles"]

    assert example.pop("role") == f"noleak.cluster.{role}"
    options = {name.removeprefix(f"{role}_"): value for name, value in example.items()}
    assert ArgumentSpecValidator(SPECS[role]).validate(options).error_messages == []
    assert set(re.findall(rf"\b{role}_\w+", text)) - variables.keys() == {f"{role}_result"}


@pytest.mark.parametrize("module", MODULES, ids=lambda path: path.stem)
def test_the_shared_return_text_is_current(module):
    assert module.read_text() == with_shared_returns(module.read_text()), "run: make generated"


def test_each_sanity_ignore_has_a_reason():
    lines = [line for path in ROOT.glob("tests/sanity/ignore-*.txt") for line in path.read_text().splitlines()]

    assert lines
    assert [line for line in lines if not re.search(r" # \w+ \w+", line)] == []
