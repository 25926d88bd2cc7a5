from support.rule_table import cases, goes, reported, stays


def test_a_running_parent_that_the_link_describes_badly_is_not_absent(scene):
    scene.pod("validator-x", owners=[scene.workload("DaemonSet", "validator")])
    scene.pod("job-x", labels={"run": "a"}, owners=[scene.job("job", labels={"team": "b"})])
    scene.pod("wrong-kind")
    scene.pod("template-label", labels={"run": "a"})
    links = [
        {
            "children": {"namespace": scene.namespace, "name_pattern": "wrong-*"},
            "parent": {"kind": "Deployment", "name": "validator"},
        },
        {"children": {"namespace": scene.namespace}, "parent": {"kind": "Job", "shared_label": "run"}},
    ]

    assert scene.sweep(links=links)["findings"] == []


RUN = {"run": "7"}
JOB = {"children": {"label_selector": "role=worker"}, "parent": {"kind": "Job", "shared_label": "run"}}
DRIVER = {**JOB, "parent": {"shared_label": "run", "label_selector": "role=driver"}}
ALL_ARE_CHILDREN = {**DRIVER, "children": {"namespace": "team"}}


def worker_beside(*others):
    def plant(s):
        for other in others:
            other(s)
        return s.pod("worker", labels={**RUN, "role": "worker"})

    return plant


def driver(role, run="7"):
    return lambda s: s.pod(f"{role}-{run}", labels={"run": run, "role": role})


@cases(
    {
        "nothing else has the label": goes(worker_beside(), links=[JOB], needs=["/jobs", "/statefulsets"]),
        "only another run has a driver": goes(worker_beside(driver("driver", "8")), links=[ALL_ARE_CHILDREN]),
        "the driver is alive": stays(worker_beside(driver("driver")), links=[DRIVER]),
        "a live pod has the label and another role": reported(
            worker_beside(driver("head")), links=[DRIVER], says="correct the link"
        ),
        "a live workload of another kind has the label": reported(
            worker_beside(lambda s: s.workload("StatefulSet", "parent", labels=RUN)),
            links=[JOB],
            says="correct the link",
        ),
        "a child is a parent but for its spelling": reported(
            worker_beside(driver("drivr"), driver("driver", "8")), links=[ALL_ARE_CHILDREN], says="correct the link"
        ),
        "the selector matches no pod at all": reported(
            worker_beside(), links=[ALL_ARE_CHILDREN], says="matches no pod at all"
        ),
    }
)
def test_a_parent_is_absent_only_if_no_slip_in_the_link_could_hide_it(scene, case):
    case.check(scene, "parent_gone")
