"""Redeploys on four nodes, of which one is lost. Each case has a namespace, planted while that node still worked."""

import threading
from collections import namedtuple

import pytest

from lab import statuses
from lab.kube import KubeLab
from lab.kubeconfig import write_kubeconfig
from lab.proxy import FaultProxy
from lab.wait import until
from support.daemonsets import daemonset, deploy, report
from support.running import ROOT, result_of, run_module, start_module
from support.scene import Scene

LOST, WORKING = "gpu-4", ["gpu-1", "gpu-2", "gpu-3"]
EVERYWHERE = {"tolerations": [{"operator": "Exists"}]}
HOLD = "noleak.cluster/redeploy"
# Whether the account may read nodes, and what the pods tolerate.
VARIANTS = {"plain": (True, None), "tolerant": (True, EVERYWHERE), "no-nodes": (False, None)}
VARIANTS["no-nodes-tolerant"] = (False, EVERYWHERE)
# The variant and the max_unready of the runs that begin before the node is lost.
MID_RUN = {"mid-run": ("plain", 1), "mid-run-no-nodes": ("no-nodes-tolerant", 1), "mid-run-beyond": ("plain", 0)}


class Case(namedtuple("Case", "scene env spec")):
    def options(self, version, **options):
        definition = daemonset(self.scene.namespace, version=version, spec=self.spec)
        return {"definition": definition, "grace_period": 1, "timeout": 120, **options}

    def run(self, version, check=False, **options):
        return run_module("daemonset_redeploy", self.options(version, **options), self.env, check=check)

    def serving(self):
        """The version that runs on each node."""
        ready = [p for p in self.scene.pods() if statuses.is_ready(p) and "deletionTimestamp" not in p["metadata"]]
        return {pod["spec"]["nodeName"]: pod["spec"]["containers"][0]["env"][0]["value"] for pod in ready}

    def hanging(self):
        return {pod["spec"]["nodeName"] for pod in self.scene.pods() if "deletionTimestamp" in pod["metadata"]}


def plant(lab, variant, server):
    reads_nodes, spec = VARIANTS[variant]
    scene, token = Scene(lab), lab.token
    if not reads_nodes:
        token, account = lab.service_account_token(scene.namespace, "ops"), f"--serviceaccount={scene.namespace}:ops"
        for role in ("noleak-cleanup", "noleak-daemonsets"):
            lab.kubectl("create", "rolebinding", role, "-n", scene.namespace, f"--clusterrole={role}", account)
    env = {**lab.env(), "KUBECONFIG": str(write_kubeconfig(lab.dir / scene.namespace, server, lab.ca_file, token))}
    lab.api.create(daemonset(scene.namespace, spec=spec))
    return Case(scene, env, spec)


@pytest.fixture(scope="module")
def fleet():
    with KubeLab(kubelets="stand-in", nodes=4) as lab, FaultProxy(lab) as proxy:
        for name in ("acting", "daemonsets"):
            lab.kubectl("apply", "-f", ROOT / f"examples/rbac/{name}.yaml", "--selector=!noleak.cluster/cluster-wide")
        variants = {name: name for name in VARIANTS} | {name: variant for name, (variant, _) in MID_RUN.items()}
        variants |= {"held": "plain", "held-no-nodes": "no-nodes", "fenced": "plain", "helpers": "plain"}
        cases = {name: plant(lab, kind, (proxy if name in MID_RUN else lab).server) for name, kind in variants.items()}
        for case in cases.values():
            case.scene.await_running(4)
        for node in ("gpu-1", LOST):
            cases["helpers"].scene.pod(f"helper-{node}", node=node, gpus=1)
        cases["helpers"].scene.await_running(6)
        validated = Case(Scene(lab), lab.env(), None)
        options = validated.options("1", state="validated", node_conditions=["Disk"], max_unready="25%", timeout=600)
        validation = start_module("daemonset_redeploy", options, validated.env)
        validated.scene.await_running(4)
        # Each run has passed its checks, and waits at its first change until the node is frozen.
        waiting, frozen = set(), threading.Event()
        proxy.inject("PATCH", "/daemonsets/", before=lambda request: (waiting.add(request.path), frozen.wait(120)))
        runs = {
            name: start_module("daemonset_redeploy", cases[name].options("2", max_unready=most), cases[name].env)
            for name, (_, most) in MID_RUN.items()
        }
        until(lambda: len(waiting) == len(runs))
        with lab.frozen(LOST):
            frozen.set()
            for node in WORKING:
                report(validated.scene, node, Disk="False")
            results = {name: result_of(run) for name, run in {**runs, "validation": validation}.items()}
            for case in cases.values():
                until(lambda case=case: not any(statuses.is_ready(pod) for pod in on_lost_node(case.scene)))
            yield lab, cases, results


def on_lost_node(scene):
    return [pod for pod in scene.pods() if pod["spec"].get("nodeName") == LOST]


def assert_finished_without_the_lost_node(result):
    assert (result.failed, result["converged"], result["daemonset"]["lost_nodes"]) == (False, True, [LOST]), result
    assert f"1 lost node: {LOST}" in str(result["warnings"])


def assert_refused(result):
    assert (result.failed, result["changed"], result["daemonset"]["lost_nodes"]) == (True, False, [LOST]), result
    assert all(part in result["msg"] for part in (LOST, "max_unready", "Nothing was changed"))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_lost_node_is_refused_beyond_max_unready_and_passed_over_within_it(fleet, variant):
    case = fleet[1][variant]
    before = [case.scene.api.get(case.options("1")["definition"]), *case.scene.pods()]
    for options in ({"check": True}, {"max_unready": "24%"}, {"state": "absent"}):
        assert_refused(case.run("2", **options))
    checked = case.run("2", max_unready=1, check=True)
    assert (checked.failed, checked["changed"], checked["daemonset"]["lost_nodes"]) == (False, True, [LOST])
    assert case.scene.untouched(*before)

    # The second time, the pod of the first still hangs there.
    for version, tolerance in (("2", 1), ("3", "25%")):
        result = case.run(version, max_unready=tolerance)
        assert_finished_without_the_lost_node(result)
        assert (case.serving(), case.hanging()) == (dict.fromkeys(WORKING, version), {LOST})
        assert {(f["action"], f["outcome"]) for f in result["findings"]} == {("delete", "done"), ("delete", "reported")}
    assert not case.run("3", max_unready=1)["changed"]

    assert_finished_without_the_lost_node(case.run("3", state="absent", max_unready=1))
    assert (case.scene.gone(before[0]), case.scene.pods()) == (True, on_lost_node(case.scene))
    for check in (True, False):
        again = case.run("3", state="absent", max_unready="25%", check=check)
        assert (again.failed, again["changed"]) == (False, False)


def test_a_node_that_is_lost_in_mid_run_never_leaves_the_others_without_a_pod(fleet):
    _, cases, results = fleet
    for name in MID_RUN:
        assert cases[name].serving() == dict.fromkeys(WORKING, "2"), results[name]
    for name in ("mid-run", "mid-run-no-nodes", "validation"):
        assert_finished_without_the_lost_node(results[name])
    beyond = results["mid-run-beyond"]
    assert (beyond.failed, beyond["changed"], beyond["daemonset"]["lost_nodes"]) == (True, True, [LOST])
    assert "The work on the other nodes was finished." in beyond["msg"]


@pytest.mark.parametrize("name", ["held", "held-no-nodes"])
def test_a_daemonset_that_was_left_held_without_pods_is_brought_back(fleet, name):
    case = fleet[1][name]
    scene, definition = case.scene, case.options("1")["definition"]
    scene.api.patch(definition, {"metadata": {"finalizers": [HOLD]}})
    scene.api.delete(definition)

    def only_the_lost_pod_is_left():
        scene.lab.kubectl("delete", "pods", "--all", "--wait=false", "-n", scene.namespace)
        return len(scene.pods()) == 1

    until(only_the_lost_pod_is_left)
    refused = case.run("2")
    assert_refused(refused)
    assert "stays half removed" in refused["msg"]

    assert_finished_without_the_lost_node(case.run("2", max_unready="25%"))
    assert case.serving() == dict.fromkeys(WORKING, "2")


def test_only_a_fenced_node_is_forced_and_it_does_not_count(fleet):
    case = fleet[1]["fenced"]
    assert not case.run("1")["changed"]

    result = case.run("2", fenced_nodes=[LOST, "gpu-1"])

    assert (result["converged"], result["daemonset"]["lost_nodes"], case.hanging()) == (True, [], set())
    assert sorted(finding["action"] for finding in result["findings"]) == ["delete"] * 3 + ["force_delete"]


def test_an_auxiliary_pod_on_a_lost_node_is_deleted_and_not_awaited(fleet):
    case = fleet[1]["helpers"]
    with FaultProxy(case.scene.lab) as proxy:
        proxy.inject(path=r"/nodes\?", status=400)
        unread = case.scene.run("daemonset_redeploy", via=proxy, **case.options("2", max_unready=1))
    assert (unread["msg"].startswith("Could not read the nodes"), unread["changed"]) == (True, False)

    result = case.run("2", max_unready=1, auxiliary_pods=[{"name_pattern": "helper-*"}])

    assert_finished_without_the_lost_node(result)
    assert [result.outcomes[f"helper-{node}"][1] for node in ("gpu-1", LOST)] == ["done", "reported"]
    assert list(result["summary"]["accelerators_freed"].values()) == [1]
    assert all("deletionTimestamp" in pod["metadata"] for pod in on_lost_node(case.scene))


def test_a_lost_node_counts_for_a_new_daemonset_only_if_it_would_get_a_pod(fleet):
    scene = Scene(fleet[0])
    elsewhere = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": [LOST]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [elsewhere]}}}
    one_node = {"nodeSelector": {"kubernetes.io/hostname": "gpu-1"}}

    assert_refused(deploy(scene, daemonset(scene.namespace, spec=EVERYWHERE)))
    for name, spec in {"a": None, "b": {**EVERYWHERE, "affinity": affinity}, "c": {**EVERYWHERE, **one_node}}.items():
        result = deploy(scene, daemonset(scene.namespace, name, spec=spec))
        assert (result["converged"], result["daemonset"]["lost_nodes"]) == (True, [])


def test_a_validator_that_tolerates_everything_finishes_without_the_lost_node_twice(fleet):
    scene = Scene(fleet[0])
    case = Case(scene, scene.lab.env(), EVERYWHERE)
    options = case.options("1", state="validated", node_conditions=["Gpu"], timeout=600)
    assert_refused(run_module("daemonset_redeploy", options, case.env, check=True))

    for tolerance in (1, "25%"):
        running = start_module("daemonset_redeploy", {**options, "max_unready": tolerance}, case.env)
        scene.await_running(3)
        for node in WORKING:
            report(scene, node, Gpu="False")
        result = result_of(running)

        assert_finished_without_the_lost_node(result)
        verdicts = {node: each["verdict"] for node, each in result["nodes"].items()}
        assert verdicts == {**dict.fromkeys(WORKING, "healthy"), LOST: "silent"}
        assert (scene.gone(options["definition"]), scene.pods()) == (True, on_lost_node(scene))
