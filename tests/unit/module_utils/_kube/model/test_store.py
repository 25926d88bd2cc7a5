import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import Resource, node_key, pod_key
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.selectors import LabelSelector
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.store import Gap, Search, Store, Unreadable

KEY, IN_TEAM, EVERYWHERE = pod_key("team", "it"), Search("", "Pod", "team"), Search("", "Pod")
LABELLED = IN_TEAM._replace(labels=LabelSelector.parse("app=a", "selector"))
NOT_READ, REFUSED = Unreadable("it was not read"), Unreadable("refused", forbidden=True)


def resource(key, **labels):
    metadata = {"namespace": key.namespace, "name": key.name, "uid": key.name, "resourceVersion": "1", "labels": labels}
    return Resource(key.group, key.kind, {"metadata": metadata})


IT = resource(KEY, app="a")


@pytest.mark.parametrize(
    ("searches", "answer"),
    [
        pytest.param([], NOT_READ, id="nothing was read"),
        pytest.param([(IN_TEAM, [IT])], IT, id="it was listed"),
        pytest.param([(IN_TEAM, [])], Gap.ABSENT, id="its namespace was listed"),
        pytest.param([(EVERYWHERE, [])], Gap.ABSENT, id="the cluster was listed"),
        pytest.param([(Search("", "Pod", "other"), [])], NOT_READ, id="another namespace was listed"),
        pytest.param([(Search("batch", "Job", "team"), [])], NOT_READ, id="another kind was listed"),
        pytest.param([(LABELLED, [])], NOT_READ, id="a selector proves no absence"),
        pytest.param([(IN_TEAM, REFUSED)], REFUSED, id="the list failed"),
        pytest.param([(IN_TEAM, Gap.NOT_SERVED)], Gap.NOT_SERVED, id="there is no such kind"),
        pytest.param([(EVERYWHERE, []), (IN_TEAM, REFUSED)], REFUSED, id="the narrower list counts"),
        pytest.param([(IN_TEAM, [IT]), (IN_TEAM, [])], Gap.ABSENT, id="it has left the list"),
        pytest.param([(IN_TEAM, [IT]), (LABELLED, [])], NOT_READ, id="it may only have lost its label"),
    ],
)
def test_an_object_is_absent_only_after_a_read_that_could_have_found_it(searches, answer):
    store = Store()
    for search, outcome in searches:
        store.put_search(search, outcome)

    assert store.get(KEY) == answer


def test_a_wider_list_answers_a_narrower_search_and_not_the_reverse():
    wide, narrow = Store(), Store()
    wide.put_search(EVERYWHERE, [IT, resource(pod_key("team", "plain")), resource(pod_key("other", "it"), app="a")])
    narrow.put_search(LABELLED, [IT])

    assert wide.has(LABELLED) and wide.find(LABELLED) == [IT]
    assert not narrow.has(IN_TEAM) and narrow.find(IN_TEAM) == NOT_READ


def test_a_search_that_fails_later_does_not_give_its_earlier_result():
    store = Store()
    store.put_search(IN_TEAM, [IT])
    store.put_search(IN_TEAM, REFUSED)

    assert store.find(IN_TEAM) == REFUSED


def test_a_reference_finds_an_object_that_belongs_to_no_namespace():
    store, node = Store(), resource(node_key("gpu-1"))
    store.cluster_scoped.add(("", "Node"))
    store.put(node.key, node)

    assert store.get(node.key._replace(namespace="team")) is node
