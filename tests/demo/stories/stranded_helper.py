from demo.pods import Freed, Spared
from demo.story import Story
from lab.kube import KubeLab
from support.daemonsets import daemonset
from support.scene import Scene


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="validation")
    lab.api.create(daemonset(scene.namespace, version="1"))
    helper = scene.pod("lfs-test-gpu-1", gpus=2)
    bystander = scene.pod("notebook", gpus=1)
    scene.await_running(len(lab.nodes) + 2)
    wanted = {"definition": daemonset(scene.namespace, version="2"), "auxiliary_pods": [{"name_pattern": "lfs-test-*"}]}
    return Story(
        "A node validator is due for a new version, and has stranded a helper pod with no label and no owner",
        freed=[Freed(scene, helper, "auxiliary_pod")],
        spared=[Spared(scene, bystander, "it is not among the validator's auxiliary pods")],
        variables={"noleak_daemonsets": [wanted]},
    )
