"""How the look-ups of all hosts become the option pod_owners."""

from ansible_collections.noleak.cluster.plugins.plugin_utils._pod_owners import answers_by_cluster, owners_in_cluster


def answer(host, cluster, **more):
    return {"host": host, "cluster": cluster, "fates": {}, "problems": [], **more}


def test_a_cluster_is_asked_about_its_own_pods_from_every_head_node():
    lookups = [{"owners": ["pod:ci/a/b/1", "pod:ci-2/a/b/2"]}, {"owners": ["pod:ci/a/c/3", "pod:ci/a/b/1"]}, {}]

    assert owners_in_cluster(lookups, "ci") == ["pod:ci/a/b/1", "pod:ci/a/c/3"]


def test_two_cluster_names_that_reach_one_server_prove_no_pod_absent():
    lookups = [answer("a", "a", server="https://one", fates={"pod": 1}), answer("b", "b")]

    assert answers_by_cluster(lookups, {"b": "https://two"})["a"]["fates"] == {"pod": 1}
    assert answers_by_cluster(lookups, {"b": "https://one"})["a"] == {
        "problems": ["a and b both reach https://one; give each its own context and name"]
    }


def test_two_hosts_with_one_cluster_name_prove_no_pod_absent():
    assert "fates" not in answers_by_cluster([answer("a", "ci"), answer("b", "ci")], {})["ci"]


def test_a_later_failure_replaces_an_earlier_answer():
    lookups = [answer("a", "ci", fates={"pod": 1}), answer("a", "ci", problems=["Unreachable."])]

    assert answers_by_cluster(lookups, {}) == {"ci": {"fates": {}, "problems": ["Unreachable."]}}
