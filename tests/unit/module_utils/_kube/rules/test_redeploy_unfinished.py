import pytest

from support.kube_cases import deleted
from support.rule_table import cases, reported, stays


def held_by(finalizer):
    return lambda s: deleted(s, s.api.patch(s.workload("DaemonSet", "it"), {"metadata": {"finalizers": [finalizer]}}))


@cases(
    {
        "our finalizer holds it": reported(held_by("noleak.cluster/redeploy"), says="run that again"),
        "another finalizer holds it": stays(held_by("example.com/hold")),
        "it runs": stays(lambda s: s.workload("DaemonSet", "it")),
    }
)
def test_redeploy_unfinished(scene, case):
    case.check(scene, "redeploy_unfinished")


@pytest.mark.parametrize(("status", "fails"), [(403, False), (500, True)])
def test_a_sweep_needs_no_right_to_read_daemonsets(scene, status, fails):
    held_by("noleak.cluster/redeploy")(scene)
    scene.server.inject(path="/daemonsets", status=status)

    result = scene.sweep()

    assert (result["findings"], result.failed) == ([], fails)
