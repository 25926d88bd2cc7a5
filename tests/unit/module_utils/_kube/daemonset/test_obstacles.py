import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.times import format_time
from ansible_collections.noleak.cluster.plugins.module_utils._kube.actions import Delete, ForceDelete
from ansible_collections.noleak.cluster.plugins.module_utils._kube.daemonset import node_health, obstacles, placement
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.accelerators import Accelerators
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import Pod

NOW = 1_800_000_000


@pytest.mark.parametrize(("overdue", "action", "refused"), [(61, Delete, 1), (5, Delete, 0), (61, ForceDelete, 0)])
def test_only_a_deletion_that_is_long_overdue_and_not_forced_is_an_obstacle(overdue, action, refused):
    metadata = {"namespace": "n", "name": "p", "uid": "u", "resourceVersion": "1"}
    metadata["deletionTimestamp"] = format_time(NOW - overdue)
    pod = Pod({"metadata": metadata, "spec": {"nodeName": "gpu-1", "containers": []}}, Accelerators())

    assert len(list(obstacles.to_removal([(pod, action(pod))], NOW))) == refused


@pytest.mark.parametrize(("overdue", "grace", "lost"), [(31, 30, True), (5, 30, False), (31, 0, False)])
def test_an_unready_pod_shows_a_lost_node_once_its_kubelet_has_not_confirmed_its_deletion(overdue, grace, lost):
    metadata = {"deletionTimestamp": format_time(NOW - overdue), "deletionGracePeriodSeconds": grace}
    unready = {"type": "Ready", "status": "False", "reason": "ContainersNotReady"}
    status = {"phase": "Running", "startTime": format_time(NOW - 600), "conditions": [unready]}

    assert node_health._shows_lost_node({"metadata": metadata, "status": status}, NOW) is lost


@pytest.mark.parametrize(
    ("operator", "key", "values", "selected"),
    [
        ("In", "gpus", ["8"], True),
        ("In", "zone", ["a"], False),
        ("NotIn", "zone", ["a"], True),
        ("Exists", "gpus", None, True),
        ("DoesNotExist", "gpus", None, False),
        ("Gt", "gpus", ["4"], True),
        ("Lt", "gpus", ["4"], False),
        ("Gt", "zone", ["4"], False),
    ],
)
def test_node_affinity(operator, key, values, selected):
    terms = [{}, {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}

    assert placement.selects({"affinity": affinity}, "gpu-1", {"gpus": "8"}) is selected


@pytest.mark.parametrize(
    ("toleration", "tolerated"),
    [
        ({"operator": "Exists"}, True),
        ({"operator": "Exists", "effect": "NoExecute"}, False),
        ({"key": "gpu", "value": "a100"}, True),
        ({"key": "gpu", "value": "h100"}, False),
    ],
)
def test_tolerations(toleration, tolerated):
    taints = [
        {"key": "gpu", "value": "a100", "effect": "NoSchedule"},
        {"key": "spot", "effect": "PreferNoSchedule"},
        {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"},
    ]

    assert placement.tolerates({"tolerations": [toleration]}, taints) is tolerated
