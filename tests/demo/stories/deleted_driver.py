from demo.pods import Freed, Spared
from demo.story import Story
from lab.kube import KubeLab
from lab.wait import until
from support.scene import Scene, owner_mark


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="spark")
    first = scene.pod("driver")
    leaked = scene.pod("old-executor", gpus=4, annotations=owner_mark(first))
    scene.await_running(2)
    lab.api.delete(first)
    until(lambda: scene.gone(first), "the first driver to go")
    second = scene.pod("driver")
    busy = scene.pod("new-executor", gpus=4, annotations=owner_mark(second))
    scene.await_running(3)
    return Story(
        "A driver was replaced by one of the same name, and left its executor behind",
        freed=[Freed(scene, leaked, "owner_gone")],
        spared=[
            Spared(scene, busy, "its owner mark has the UID of the live driver"),
            Spared(scene, second, "having no owner proves nothing"),
        ],
    )
