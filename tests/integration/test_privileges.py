"""The playbooks under exactly the roles of examples/rbac, on an API server that enforces them."""

import re
from urllib.parse import urlsplit

import pytest
import yaml
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.holders import (
    CLAIM,
    KUEUE_WORKLOAD,
    POD_GROUPS,
)
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.kind_table import BUILT_IN_KINDS
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.kinds import _ALWAYS_GRANTED
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.replacements import LEASE

from lab.kube import KubeLab
from lab.kubeconfig import write_kubeconfig
from lab.proxy import FaultProxy
from lab.wait import until
from releases import BEFORE_THE_NEWER_KINDS, RELEASES
from support import every_leak
from support.custom_kinds import NEWER_KINDS, create
from support.daemonsets import daemonset
from support.running import ROOT, run_module, run_playbook
from support.scene import KEEP, Scene

RBAC = ROOT / "examples/rbac"
AUDIT, CLEANUP = "noleak-audit", "noleak-cleanup"
MANIFESTS = {AUDIT: RBAC / "read-only.yaml", CLEANUP: RBAC / "acting.yaml"}
VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
# No request names the first, and the lab's Kubernetes is too old to check it. The second is for deleted claims only.
OF_CLAIMS = {("resource.k8s.io", resource, "patch") for resource in ("resourceclaims/binding", "resourceclaims")}


@pytest.fixture(scope="module")
def lab():
    with KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=every_leak.install_kinds) as lab:
        yield lab


def rights(path):
    """Each (group, resource, verb) of the file's ClusterRoles."""
    roles = [each for each in yaml.safe_load_all(path.read_text()) if each["kind"] == "ClusterRole"]
    return {
        (group, resource, verb)
        for role in roles
        for rule in role["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def right_for(write):
    pattern = r"/(?:api|apis/([^/]+))/[^/]+/namespaces/[^/]+/([^/]+)(?:/[^/]+(/.+)?)?"
    group, resource, subresource = re.fullmatch(pattern, urlsplit(write.path).path).groups("")
    return group, resource + subresource, VERBS[write.method]


def bind(lab, role, account, namespace=None):
    kind = ("rolebinding", f"--namespace={namespace}") if namespace else ("clusterrolebinding",)
    lab.kubectl("create", *kind, f"{role}-{account}", f"--clusterrole={role}", f"--serviceaccount=noleak:{account}")


def grant(lab, account, namespace=None):
    """As docs/privileges.md says."""
    if namespace is None:
        lab.kubectl("apply", "-f", MANIFESTS[account])
        return
    lab.kubectl("apply", "-f", MANIFESTS[account], "--selector", "!noleak.cluster/cluster-wide")
    bind(lab, account, account, namespace)


def env_of(lab, account, server):
    token = lab.service_account_token("noleak", account)
    return {**lab.env(), "KUBECONFIG": str(write_kubeconfig(lab.dir / account, server, lab.ca_file, token))}


def test_the_roles_read_the_kinds_that_the_sweep_knows_and_no_others():
    kinds = [tuple(reversed(kind["kind"].partition(".")[::2])) for kind in BUILT_IN_KINDS]
    kinds += [*POD_GROUPS, KUEUE_WORKLOAD, CLAIM, ("", "Pod"), ("", "Node"), ("", "Namespace"), LEASE]
    reads = {(group, f"{kind.lower()}s", verb) for group, kind in kinds for verb in ("get", "list")}
    reads.add(("", "persistentvolumeclaims", "list"))

    assert rights(MANIFESTS[AUDIT]) == reads
    assert {right for right in rights(MANIFESTS[CLEANUP]) if right[2] not in VERBS.values()} == reads


def test_the_sweep_demands_just_the_kinds_that_the_first_release_may_read():
    granted = {right[:2] for right in rights(RELEASES[0] / "rbac/read-only.yaml")}

    assert {(group, f"{kind.lower()}s") for group, kind in _ALWAYS_GRANTED} == granted


@pytest.mark.parametrize("path", sorted(RBAC.iterdir()), ids=lambda path: path.name)
def test_no_role_has_secrets_or_a_wildcard(path):
    assert not {"*", "secrets"} & {word for right in rights(path) for word in right}


# In this order, since the cluster-wide bindings stay.
@pytest.mark.parametrize("cluster_wide", [False, True], ids=["one namespace", "cluster-wide"])
def test_audit_only_reads_and_cleanup_uses_each_right_to_write(lab, cluster_wide):
    scene = Scene(lab)
    for account in MANIFESTS:
        grant(lab, account, None if cluster_wide else scene.namespace)
    variables = {"noleak_min_age": 0, "noleak_timeout": 60, "noleak_max_fleet_percent": 100}
    variables |= {} if cluster_wide else {"noleak_namespaces": [scene.namespace]}
    variables["noleak_reap"] = ["leader_missing", "not_starting"]

    with FaultProxy(lab) as proxy:
        alive = every_leak.plant(scene, proxy)
        every_leak.plant_a_crashing_replica(scene)
        if cluster_wide:
            variables["noleak_fenced_nodes"] = [every_leak.plant_on_a_lost_node(scene)]
        only_audited = {
            "noleak_gangs": [{"namespace": scene.namespace, "gang_id": every_leak.GANG_ID}],
            "noleak_daemonsets": [{"definition": daemonset(scene.namespace)}],
            "noleak_fail_on": "leaks" if cluster_wide else "problems",
        }
        audit = run_playbook(
            "noleak.cluster.audit", env=env_of(lab, AUDIT, proxy.server), variables=variables | only_audited
        )
        reads = list(proxy.requests)
        cleanup = run_playbook("cleanup.yml", env=env_of(lab, CLEANUP, proxy.server), variables=variables)

    assert (audit.returncode, "leaks to release" in audit.stdout) == (2 * cluster_wide, cluster_wide), audit.stdout
    assert {request.method for request in reads} == {"GET"}
    assert (cleanup.returncode, "Converged" in cleanup.stdout) == (0, True), cleanup.stdout
    refused = {request.path for request in proxy.requests if request.status == 403}
    # A RoleBinding cannot grant nodes, and here they would only improve the report.
    assert refused <= (set() if cluster_wide else {"/api/v1/nodes/gpu-1"})
    used = {right_for(request) for request in proxy.requests if request.method != "GET"}
    assert used | OF_CLAIMS == rights(MANIFESTS[CLEANUP]) - rights(MANIFESTS[AUDIT])
    assert [pod["metadata"]["name"] for pod in scene.pods()] == [alive["metadata"]["name"]]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_sweep_still_passes_under_the_roles_of_a_release(lab, release):
    scene, account = Scene(lab), f"released-{release.name}"
    # Under other names, so that the rights which other tests have granted do not count.
    manifest = lab.dir / f"{account}.yaml"
    manifest.write_text((release / "rbac/acting.yaml").read_text().replace(CLEANUP, account))
    lab.kubectl("apply", "-f", manifest)
    variables = {"noleak_min_age": 0, "noleak_timeout": 60, "noleak_max_fleet_percent": 100}
    variables["noleak_reap"] = ["leader_missing"]

    with FaultProxy(lab) as proxy:
        alive = every_leak.plant(scene, proxy, without=NEWER_KINDS)
        newer = [scene.pod(f"of-{k.lower()}", gpus=1, owners=[create(scene, k, "newer")]) for k in NEWER_KINDS]
        kept = scene.pod("kept", gpus=1, annotations={**scene.gone_owner(), KEEP: "true"})
        variables["noleak_fenced_nodes"] = [every_leak.plant_on_a_lost_node(scene)]
        cleanup = run_playbook("cleanup.yml", env=env_of(lab, account, proxy.server), variables=variables)

    assert (cleanup.returncode, "Converged" in cleanup.stdout) == (0, True), cleanup.stdout
    assert len(scene.pods()) == 2 + len(newer) and scene.untouched(alive, kept, *newer)
    used = {right_for(request) for request in proxy.requests if request.method != "GET" and request.status < 300}
    granted = {right for right in rights(manifest) if right[2] in VERBS.values()}
    if release in BEFORE_THE_NEWER_KINDS:
        assert used == granted
    else:
        # This scene has no leak of a newer kind, so a later role has rights to spare.
        earlier = rights(BEFORE_THE_NEWER_KINDS[-1] / "rbac/acting.yaml")
        assert {right for right in earlier if right[2] in VERBS.values()} <= used <= granted


def test_nodes_and_daemonsets_need_their_own_roles():
    with KubeLab(kubelets="stand-in", nodes=1) as lab:
        scene = Scene(lab)
        grant(lab, CLEANUP, scene.namespace)
        lab.kubectl("apply", "-f", RBAC / "daemonsets.yaml", "-f", RBAC / "nodes.yaml")
        env, definition = env_of(lab, CLEANUP, lab.server), daemonset(scene.namespace)

        def converge(**options):
            return run_module("daemonset_redeploy", {"timeout": 60, **options}, env)

        assert "cannot create resource" in converge(definition=definition)["msg"]

        bind(lab, "noleak-daemonsets", CLEANUP, scene.namespace)
        first = lab.api.create(definition)
        scene.await_running(1)
        redeployed = converge(name="validator", namespace=scene.namespace, state="redeployed")
        assert not redeployed.failed, redeployed
        assert not scene.untouched(first)

        for role in ("noleak-nodes", "noleak-node-conditions"):
            bind(lab, role, CLEANUP)
        silent = {"node_conditions": ["Gpu"], "results_timeout": 1, "mark_silent_unknown": True, "fail_on": ["faulty"]}
        with FaultProxy(lab) as proxy:
            env = env_of(lab, CLEANUP, proxy.server)
            validated = converge(definition=definition, state="validated", **silent)
        assert not validated.failed, validated
        assert [r.status for r in proxy.requests if r.path.endswith("/nodes/gpu-1/status")][-1] == 200
        assert scene.gone(definition)


def test_the_roles_of_a_release_replace_only_a_first_pod_that_crashes(lab):
    scene, account = Scene(lab), "without-leases"
    manifest = lab.dir / f"{account}.yaml"
    manifest.write_text((RELEASES[0] / "rbac/acting.yaml").read_text().replace(CLEANUP, account))
    lab.kubectl("apply", "-f", manifest)
    options = {"namespaces": [scene.namespace], "min_age": 0, "reap": ["not_starting"]}
    first = every_leak.plant_a_crashing_replica(scene)

    with FaultProxy(lab) as proxy:
        env = env_of(lab, account, proxy.server)
        until(lambda: run_module("orphan_sweep", options, env) and scene.gone(first))
        replacement = scene.pod("replacement", gpus=1, owners=first["metadata"]["ownerReferences"])
        scene.set_container(replacement, {"waiting": {"reason": "CrashLoopBackOff"}})
        result = run_module("orphan_sweep", options, env)

    assert not result.failed and "leases" in " ".join(map(str, result["warnings"])).lower()
    assert result.outcomes == {"replacement": ("not_starting", "reported")}
