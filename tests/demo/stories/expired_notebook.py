from demo.pods import Freed, Spared
from demo.story import Story
from lab.kube import KubeLab
from support.scene import EXPIRES, Scene, in_seconds

DAY = 24 * 3600


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="notebooks")
    leaked = scene.pod("yesterday", gpus=2, annotations={EXPIRES: in_seconds(-DAY)})
    booked = scene.pod("today", gpus=2, annotations={EXPIRES: in_seconds(DAY)})
    scene.await_running(2)
    return Story(
        "A notebook outlived its booking",
        freed=[Freed(scene, leaked, "expired")],
        spared=[Spared(scene, booked, "it expires tomorrow")],
    )
