import itertools

from support.kube_cases import leaks


def test_a_write_waits_as_long_as_retry_after_says(scene):
    pods = leaks(scene, 3)
    scene.server.inject(method="DELETE", times=1, status=429, headers={"Retry-After": "1"})
    result = scene.sweep(concurrency=1)
    assert result["converged"] and scene.gone(*pods)
    refused, following = next(pair for pair in itertools.pairwise(scene.server.requests) if pair[0].method == "DELETE")
    assert following.time - refused.time >= 1


def test_one_object_that_is_always_throttled_holds_up_no_other(scene):
    refused, *others = leaks(scene, 6)
    scene.server.inject(method="DELETE", path="leak-0", status=429)
    result = scene.sweep(concurrency=1, timeout=8)
    assert result.failed and result["summary"]["done"] == 5
    assert scene.gone(*others) and scene.untouched(refused)


def test_throttling_does_not_use_up_the_attempts_of_a_write(scene):
    pods = leaks(scene, 1)
    scene.server.inject(method="DELETE", times=5, status=429)
    scene.server.inject(method="DELETE", times=1, status=503)
    assert scene.sweep()["converged"] and scene.gone(*pods)
