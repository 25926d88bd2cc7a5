from lab import objects
from support.custom_kinds import allocated_claim
from support.kube_cases import pod_with_claim
from support.scene import EXPIRES, in_seconds


def test_dra_devices_and_mig_slices_are_counted_once(scene):
    leak = pod_with_claim(scene, "leak", "own", {"nvidia.com/mig-1g.5gb": "3"}, annotations=scene.gone_owner())
    sharer = pod_with_claim(scene, "sharer", "shared", annotations=scene.gone_owner())
    allocated_claim(scene, "own", leak, devices=4)
    allocated_claim(scene, "shared", sharer, pod_with_claim(scene, "alive", "shared"))

    result = scene.sweep()

    assert result["summary"]["accelerators_freed"] == {"gpu.nvidia.com": 4, "nvidia.com/mig-1g.5gb": 3}
    assert result.finding("sharer")["accelerators"] == {}


def test_a_pod_that_another_owner_keeps_is_named_when_its_workload_goes(scene):
    job = scene.job("expired", annotations={EXPIRES: in_seconds(-60)})
    scene.pod("shared", gpus=8, owners=[job, {**objects.owner_reference(scene.pod("other")), "controller": False}])

    found = scene.sweep(check=True).finding("expired")

    assert found["evidence"].endswith("another owner keeps shared running") and found["accelerators"] == {}
