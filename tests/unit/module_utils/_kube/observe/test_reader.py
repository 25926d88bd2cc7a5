from support.scene import NO_SUCH_UID


def test_kinds_assumed_alive_are_not_read(scene):
    owner = {"apiVersion": "v1", "kind": "Secret", "name": "gone", "uid": NO_SUCH_UID}
    pod = scene.pod("worker", owners=[owner])

    result = scene.sweep(assume_alive=["Secret"])

    assert (result["findings"], result["converged"]) == ([], True)
    assert not [request for request in scene.server.requests if "secrets" in request.path]
    assert scene.untouched(pod)


def test_the_number_of_reads_does_not_grow_with_the_number_of_owners(scene):
    def reads_with_more_owners(prefix):
        for number in range(40):
            scene.pod(f"{prefix}-{number}", owners=[scene.job(f"{prefix}-{number}")])
        scene.server.requests.clear()
        scene.snapshot()
        return len(scene.server.requests)

    assert reads_with_more_owners("a") == reads_with_more_owners("b") < 10
