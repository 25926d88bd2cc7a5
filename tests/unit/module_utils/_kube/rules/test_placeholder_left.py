import time

from lab import objects
from support.kube_cases import placeholder
from support.rule_table import cases, goes, stays


def test_placeholders_go_when_their_application_has_ended_and_they_have_timed_out(scene):
    first_pods = {
        app: scene.pod(f"{app}-first", labels={"yunikorn.apache.org/app-id": app}) for app in ("ended", "busy", "early")
    }
    scene.pod("busy-second", annotations={"yunikorn.apache.org/app-id": "busy"})
    for app, first in first_pods.items():
        owners = [objects.owner_reference(first, controller=False)]
        placeholder(scene, f"of-{app}", app, timeout=3600 if app == "early" else 1, owners=owners)
        scene.finish(first)
    placeholder(scene, "older-form", "vanished", annotation="yunikorn.apache.org/placeholder")
    placeholder(scene, "of-live-job", "between-pods", owners=[scene.job("job")])
    time.sleep(2)

    assert scene.sweep().outcomes == dict.fromkeys(["of-ended", "older-form"], ("placeholder_left", "done"))


APP = {"yunikorn.apache.org/app-id": "app"}


def waited(seconds, *, timeout=60, beside=lambda s: None, owner=lambda s: None):
    def plant(s):
        beside(s)
        pod = placeholder(s, "it", "app", timeout=timeout, owners=filter(None, [owner(s)]))
        time.sleep(seconds)
        return pod

    return plant


def finished_first_pod(s):
    return s.finish(s.pod("first", labels=APP))


@cases(
    {
        "its timeout has passed": goes(waited(60), needs=["/pods"]),
        "its timeout has not passed": stays(waited(59)),
        "the default timeout has passed": goes(waited(900, timeout="")),
        "the default timeout has not passed": stays(waited(899, timeout="")),
        "the only pod has finished": goes(waited(60, owner=finished_first_pod)),
        "another pod still runs": stays(
            waited(60, owner=finished_first_pod, beside=lambda s: s.pod("second", labels=APP))
        ),
        "its owner is alive": stays(waited(60, owner=lambda s: s.job("job"))),
    }
)
def test_placeholder_left(scene, case):
    case.check(scene, "placeholder_left")


def test_a_real_pod_that_appears_before_the_second_look_keeps_the_placeholder(scene):
    waited(60)(scene)
    scene.server.inject(path=r"/pods\?", after=1, times=1, before=lambda _: scene.pod("late", labels=APP))

    assert scene.sweep().outcomes == {"it": ("placeholder_left", "kept")}
