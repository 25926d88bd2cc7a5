from demo.pods import Freed, Spared
from demo.story import Story
from lab.kube import KubeLab
from lab.wait import until
from support.scene import Scene


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="ci")
    leaked = scene.pod("helper-41", gpus=1, labels={"run": "41"})
    busy = scene.pod("helper-42", gpus=1, labels={"run": "42"})
    finished = scene.pod("runner-41", labels={"run": "41"}, exit_code=0)
    scene.pod("runner-42", labels={"run": "42"})
    until(lambda: lab.api.get(finished)["status"]["phase"] == "Succeeded", "run 41 to finish")
    scene.await_running(3)
    link = {
        "children": {"namespace": scene.namespace, "name_pattern": "helper-*"},
        "parent": {"name_pattern": "runner-*", "shared_label": "run"},
    }
    return Story(
        "A CI run ended, and only a label ties its helper to it",
        freed=[Freed(scene, leaked, "parent_gone")],
        spared=[Spared(scene, busy, "runner-42 still runs")],
        variables={"noleak_links": [link]},
    )
