"""The HTTP client on a head node's bare Python 3.9, with the oldest and the newest ansible-core."""

import json
import os
import subprocess

import pytest

from lab.pki import Authority
from lab.programs import python39
from support.json_server import JsonServer
from support.packages import CONTROLLERS, controller
from support.running import ROOT

PROGRAM = """
import json, sys
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import TryAgain
from ansible_collections.noleak.cluster.plugins.module_utils._net.http import HttpClient
from ansible_collections.noleak.cluster.plugins.module_utils._owners.jenkins import Jenkins

jenkins, url, ca_cert = json.loads(sys.argv[1])
Jenkins({"jenkins": jenkins}, Deadline(30)).delete_agent("slurm-1")
print(HttpClient("CI", "ci", url, Deadline(30), ca_cert=ca_cert).get("/moved").status)
try:
    HttpClient("CI", "ci", url, Deadline(30)).post("/untrusted")
except TryAgain as setback:
    print(setback)
"""


@pytest.mark.parametrize("which", CONTROLLERS)
def test_the_crumb_cookie_the_ca_and_the_refusal_of_redirects_work_everywhere(which, jenkins, tmp_path):
    (package,) = controller(which).parent.glob("lib/python3.??/site-packages/ansible")
    (tmp_path / "ansible").symlink_to(package)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "collections")]), "PYTHONDONTWRITEBYTECODE": "1"}
    authority = Authority(tmp_path / "ca")
    jenkins.agent("slurm-1")

    with JsonServer({"/moved": (302, {}, {"Location": "/elsewhere"})}, authority.server(["127.0.0.1"], [])) as server:
        arguments = json.dumps([jenkins.options(ca_cert=None), server.url, str(authority.certificate)])
        output = subprocess.check_output([python39(), "-c", PROGRAM, arguments], env=env, text=True)

    assert output.startswith("302\n") and "CERTIFICATE_VERIFY_FAILED" in output
    assert ([request.path for request in server.requests], jenkins.agents) == (["/moved"], {})
