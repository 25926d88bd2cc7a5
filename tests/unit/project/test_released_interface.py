"""A playbook that was written for any release keeps working: nothing in its interface may be lost."""

import json

import pytest
import yaml
from ansible_collections.noleak.cluster.plugins.module_utils._core.finding import Unknown

from releases import RELEASES
from releases.interface import describe, key_paths, option_breaks
from support.running import ROOT
from support.sample_fleet import entry, found

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.fixture(scope="module")
def current():
    return describe(ROOT)


def interface_of(release):
    return yaml.load((release / "interface.yml").read_text(), yaml.CSafeLoader)


def test_the_first_release_is_guarded():
    assert "0.1.0" in [release.name for release in RELEASES]


@each_release
def test_every_option_takes_what_it_took(release, current):
    assert list(option_breaks(interface_of(release)["options"], current["options"])) == []


@each_release
def test_no_public_name_is_lost(release, current):
    names = interface_of(release)["names"]

    assert [(kind, name) for kind in names for name in names[kind] if name not in current["names"][kind]] == []


@each_release
def test_a_result_has_every_key_that_it_had(release):
    released = json.loads((release / "result_keys.json").read_text())["orphan_sweep"]
    result = entry(found("worker"), unknown=[Unknown("Jobs", "403 Forbidden", "1 pod")])

    assert set(released) - key_paths(result) == set()


@each_release
def test_every_key_that_a_module_returned_is_still_documented(release, current):
    returned = json.loads((release / "result_keys.json").read_text())

    assert {f"{module}.{key}" for module in returned for key in returned[module]} <= set(current["names"]["results"])


STATE = {"type": "str", "default": "present", "choices": ["present", "absent"], "aliases": ["status"]}


@pytest.mark.parametrize(
    ("changes", "breaks"),
    [
        ({"m.state": {**STATE, "choices": ["present", "absent", "new"]}, "m.new": {"type": "int"}}, []),
        ({"m.state": {**STATE, "type": "raw"}}, []),
        ({"m.new": {"type": "dict"}, "m.new.url": {"type": "str", "required": True}}, []),
        ({"m.state": None}, ["m.state is gone"]),
        ({"m.state": {**STATE, "type": "bool"}}, ["m.state has another type"]),
        ({"m.state": {**STATE, "default": "absent"}}, ["m.state has another default"]),
        ({"m.state": {**STATE, "aliases": []}}, ["m.state has lost an alias"]),
        ({"m.state": {**STATE, "choices": ["present"]}}, ["m.state has lost a choice"]),
        ({"m.name": {"type": "str", "choices": ["a"]}}, ["m.name has lost a choice"]),
        ({"m.name": {"type": "str", "required": True}}, ["m.name is now required"]),
        ({"m.new": {"type": "str", "required": True}}, ["m.new is now required"]),
    ],
)
def test_options_may_grow_and_may_not_narrow(changes, breaks):
    released = {"m.state": STATE, "m.name": {"type": "str"}}
    current = {name: option for name, option in {**released, **changes}.items() if option}

    assert list(option_breaks(released, current)) == breaks
