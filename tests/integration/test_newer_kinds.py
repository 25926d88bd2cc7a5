"""Marks on kinds that became known after a release, under that release's role on the real API server."""

import re

import pytest
import yaml

from lab.kube import KubeLab
from lab.kubeconfig import write_kubeconfig
from releases import BEFORE_THE_NEWER_KINDS
from support import custom_kinds
from support.custom_kinds import NEWER_KINDS, create
from support.kube_cases import PAST, leaks
from support.running import run_module
from support.scene import EXPIRES, KEEP, Scene

RBAC = "rbac.authorization.k8s.io/v1"


@pytest.fixture(scope="module")
def lab():
    with KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=custom_kinds.install) as lab:
        yield lab


class Account:
    """It starts with the role of a release."""

    def __init__(self, lab, release):
        self.scene = Scene(lab)
        self._name = name = self.scene.namespace
        manifest = lab.dir / f"{name}.yaml"
        manifest.write_text((release / "rbac/acting.yaml").read_text().replace("noleak-cleanup", name))
        lab.kubectl("apply", "-f", manifest)
        kubeconfig = write_kubeconfig(
            lab.dir / name, lab.server, lab.ca_file, lab.service_account_token("noleak", name)
        )
        self._env = {**lab.env(), "KUBECONFIG": str(kubeconfig)}

    def sweep(self):
        options = {"namespaces": [self.scene.namespace], "min_age": 0, "max_fleet_percent": 100, "max_owners": 100}
        result = run_module("orphan_sweep", options, self._env)
        assert not result.failed, result["msg"]
        return result

    def follow(self, result):
        """Add the rules of the only warning."""
        (warning,) = result["warnings"]
        rules = yaml.safe_load(re.search(r"ClusterRole: (\[.*?}\])", str(warning))[1])
        role = self.scene.api.get({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": self._name}})
        self.scene.api.patch(role, {"rules": role["rules"] + rules})


@pytest.fixture(params=BEFORE_THE_NEWER_KINDS, ids=lambda release: release.name)
def account(lab, request):
    return Account(lab, request.param)


def test_the_rules_of_the_one_warning_make_an_expiry_work(account):
    scene, expired = account.scene, {"annotations": {EXPIRES: PAST}}
    owners = [create(scene, kind, kind.lower(), **expired) for kind in NEWER_KINDS]
    # Many controllers copy annotations to their pods.
    pods = [scene.pod(f"of-{n}", gpus=1, owners=[o], **(expired if n % 2 else {})) for n, o in enumerate(owners)]
    (leak,) = leaks(scene, 1)

    unread = account.sweep()
    assert scene.gone(leak) and scene.untouched(*owners, *pods)

    account.follow(unread)
    undeleted = account.sweep()
    assert undeleted.outcomes == {kind.lower(): ("expired", "reported") for kind in NEWER_KINDS}
    assert scene.untouched(*owners, *pods) and not undeleted["changed"]

    account.follow(undeleted)
    assert not account.sweep().get("warnings") and scene.gone(*owners, *pods)


def test_a_keep_mark_holds_what_it_could_cover_until_its_kind_may_be_read(account):
    scene, keep = account.scene, {"annotations": {KEEP: "true"}}
    kept = scene.pod("kept", gpus=1, owners=[create(scene, "Notebook", "notebook", **keep)], **keep)
    (leak,) = leaks(scene, 1)

    unread = account.sweep()
    assert unread.outcomes == {"leak-0": ("owner_gone", "kept")}

    account.follow(unread)
    assert account.sweep()["converged"] and scene.gone(leak) and scene.untouched(kept)
