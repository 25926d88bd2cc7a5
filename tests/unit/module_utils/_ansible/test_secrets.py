"""A kubeconfig that is given to a wrong option is not shown."""

import base64
import json

import pytest
import yaml
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.kubernetes import with_environment
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.secrets import MaskingModule, is_kubeconfig
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError

CONFIG = {"kind": "Config", "users": [{"name": "ann", "user": {"token": "dummy"}}]}
TEXT = yaml.safe_dump(CONFIG)
PACKED = base64.b64encode(TEXT.encode()).decode()


@pytest.mark.parametrize(
    "value",
    [
        CONFIG,
        TEXT,
        json.dumps(CONFIG),
        PACKED,
        PACKED.rstrip("="),
        base64.encodebytes(TEXT.encode()).decode(),
        [PACKED],
    ],
)
def test_a_kubeconfig_is_recognised_in_each_form(value):
    assert is_kubeconfig(value)


@pytest.mark.parametrize(
    "value", ["arn:aws:eks:eu-west-1:1:cluster/users", "users/api:6443/user:ann", "\N{ROCKET}", None]
)
def test_a_name_is_not_taken_for_one(value):
    assert not is_kubeconfig(value)


def test_one_in_the_environment_is_refused_and_not_shown():
    with pytest.raises(InputError, match=r"^K8S_AUTH_CONTEXT holds the content of a kubeconfig, which is not shown"):
        with_environment({}, {"K8S_AUTH_CONTEXT": PACKED})


def test_a_module_stops_if_ansible_no_longer_lets_it_hide_secrets(monkeypatch):
    monkeypatch.setattr(AnsibleModule, "__init__", lambda self, **_: None)

    with pytest.raises(SystemExit, match=r"does not call AnsibleModule\._load_params"):
        MaskingModule(argument_spec={})
