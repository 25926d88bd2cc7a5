"""Policies and globs on Kubernetes, from the options down to the requests."""

from unittest import mock

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy_list import Match

from support.explaining import ask
from support.kube_cases import leaks
from support.memory_scene import MemoryScene
from support.scene import KEEP, owner_mark

EVERYWHERE = {"namespaces": ["*"]}


def label(scene, **labels):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": scene.namespace}}
    scene.api.patch(namespace, {"metadata": {"labels": labels}})


@pytest.fixture
def teams(clock):
    """Three namespaces, each with a leak of one GPU that is ten minutes old."""
    first = MemoryScene(name="team-a")
    scenes = {"team-a": first, **{name: first.neighbour(name) for name in ("team-b", "prod")}}
    for name, scene in scenes.items():
        label(scene, tier="prod" if name == "prod" else "dev")
        leaks(scene, 1, gpus=1, prefix=name)
    clock.advance(600)
    return scenes


def sweep(teams, *policies, **options):
    return teams["prod"].sweep(**{"namespaces": None, "policies": list(policies), **options})


def decided(result):
    return {each["name"].removesuffix("-0"): (each["outcome"], each.get("policy")) for each in result["findings"]}


def test_the_first_match_wins_and_the_task_fills_in_what_it_leaves_out(teams):
    result = sweep(
        teams,
        {"name": "plain", "match": {"namespaces": ["team-a"]}},
        {"match": {"namespaces": ["team-*"]}, "min_age": "1h", "mode": "release"},
        min_age="5m",
    )

    assert decided(result) == {
        "team-a": ("done", "plain"),
        "team-b": ("too_young", "policies[1]"),
        "prod": ("done", None),
    }
    assert "min_age is 1h under the policy policies[1]" in [each["detail"] for each in result["findings"]]
    assert (len(teams["team-b"].pods()), result["warnings"]) == (1, [])


def test_a_policy_can_shorten_min_age(teams):
    result = sweep(teams, {"match": {"namespaces": ["prod"]}, "min_age": 0}, min_age="1d")

    assert [name for name, (outcome, _) in decided(result).items() if outcome == "done"] == ["prod"]


def test_report_lists_a_leak_and_ignore_only_counts_its_devices(teams):
    result = sweep(
        teams,
        {"name": "shown", "match": {"namespace_selector": "tier=prod"}, "mode": "report"},
        {"match": {"namespaces": ["*-b"], "namespace_selector": "tier in (dev,test)"}, "mode": "ignore"},
    )

    assert decided(result) == {"team-a": ("done", None), "prod": ("reported", "shown")}
    held = result["summary"]["accelerators_held"]["nvidia.com/gpu"]
    assert (held["total"], held["leak"], held["unmeasured"], result.failed) == (3, 2, 1, False)
    assert [len(scene.pods()) for scene in teams.values()] == [0, 1, 1]


@pytest.mark.parametrize("mode", ["release", "report"])
def test_no_policy_overrides_a_keep_mark(teams, mode):
    kept = teams["prod"].annotate(teams["prod"].pods()[0], {KEEP: "true"})

    result = sweep(teams, {"match": {**EVERYWHERE, "rules": ["owner_gone"]}, "mode": mode, "min_age": 0})

    assert decided(result)["prod"][0] == "kept"
    assert teams["prod"].untouched(kept)


@pytest.mark.parametrize(
    ("policy", "options", "outcomes"),
    [
        ({"match": EVERYWHERE, "mode": "release"}, {}, ["reported"]),
        ({"match": {"rules": ["job_abandoned"]}}, {}, ["reported"]),
        ({"match": {"rules": ["job_abandoned"]}, "mode": "release"}, {}, ["done"]),
        ({"match": {"rules": ["job_abandoned"], "namespaces": ["other"]}, "mode": "release"}, {}, ["reported"]),
        ({"match": {"rules": ["job_abandoned"]}, "mode": "release"}, {"skip": ["job_abandoned"]}, []),
        ({"match": EVERYWHERE, "min_age": 0}, {"reap": ["job_abandoned"]}, ["done"]),
        ({"match": EVERYWHERE, "mode": "report"}, {"reap": ["job_abandoned"]}, ["reported"]),
    ],
)
def test_a_suspect_goes_only_where_its_rule_is_named(scene, policy, options, outcomes):
    labels = {"batch.kubernetes.io/job-name": "gone", "batch.kubernetes.io/controller-uid": "1234"}
    pod = scene.pod("left", labels=labels, gpus=1)

    result = scene.sweep(policies=[policy], **options)

    assert [each["outcome"] for each in result["findings"]] == outcomes
    assert scene.gone(pod) == (outcomes == ["done"])


def test_each_system_reads_only_its_own_keys(teams):
    result = sweep(
        teams,
        {"match": {"partitions": ["*"]}, "mode": "ignore"},
        {"name": "both", "match": {"namespaces": ["prod"], "accounts": ["physics"]}, "mode": "report"},
    )

    assert decided(result) == {"team-a": ("done", None), "team-b": ("done", None), "prod": ("reported", "both")}
    assert result["warnings"] == []


@pytest.mark.parametrize("mode", ["report", "ignore"])
@pytest.mark.parametrize(
    ("protected", "gone"), [("team-a", [False, False]), ("prod", [True, False]), ("x", [True] * 2)]
)
def test_a_chain_ends_where_a_policy_protects_a_link(teams, mode, protected, gone):
    (first,) = teams["team-a"].pods()
    second = teams["prod"].pod("follower", annotations=owner_mark(first))

    result = sweep(teams, {"match": {"namespaces": [protected]}, "mode": mode})

    assert ([teams["prod"].gone(each) for each in (first, second)], result.failed) == (gone, False)


def test_each_team_gets_the_notice_of_its_policy(teams, clock):
    follower = teams["prod"].pod("follower", annotations=owner_mark(teams["team-a"].pods()[0]))
    policies = [{"match": {"namespaces": [name]}, "notice": notice} for name, notice in (("team-a", "4h"), ("prod", 0))]

    def remaining_after(seconds):
        clock.advance(seconds)
        assert not sweep(teams, *policies, notice="1h").failed
        return [len(scene.pods()) for scene in teams.values()]

    assert remaining_after(0) == [1, 1, 1]
    assert remaining_after(3700) == [1, 0, 1]
    assert teams["prod"].untouched(follower)
    assert remaining_after(3 * 3600) == [0, 0, 0]


@pytest.mark.parametrize("mode", ["report", "ignore"])
def test_a_notice_is_withdrawn_once_a_policy_protects_the_work(teams, clock, mode):
    with_notice = {"match": EVERYWHERE, "notice": "1h"}
    assert sweep(teams, with_notice)["summary"]["warned"] == 3
    clock.advance(3700)

    assert sweep(teams, {"match": {"namespaces": ["prod"]}, "mode": mode}, with_notice)["summary"]["done"] == 2
    assert decided(sweep(teams, with_notice)) == {"prod": ("warned", "policies[0]")}


def test_a_label_that_changes_before_the_second_look_saves_the_work(teams):
    team = teams["team-a"]
    team.server.inject(path="/namespaces/team-a$", before=lambda request: label(team, tier="prod"))

    result = sweep(teams, {"name": "shown", "match": {"namespace_selector": "tier=prod"}, "mode": "report"})

    assert (decided(result)["team-a"], len(team.pods())) == (("reported", "shown"), 1)


@pytest.mark.parametrize("how", ["refused", "assumed alive"])
def test_labels_that_are_not_known_block_and_no_later_policy_steps_in(teams, how):
    if how == "refused":
        teams["prod"].server.inject(path=r"/namespaces(/[\w-]+)?($|\?)", status=403)
    result = sweep(
        teams,
        {"match": {"namespaces": ["team-*"], "namespace_selector": "tier=prod"}, "mode": "report"},
        {"match": EVERYWHERE, "mode": "ignore"},
        assume_alive=["Namespace"] if how == "assumed alive" else [],
    )

    assert decided(result) == dict.fromkeys(("team-a", "team-b"), ("blocked", None))
    assert (result.failed, teams["prod"].server.writes) == (True, [])
    assert not [text for text in result["warnings"] if "policy" in text]


def test_a_policy_or_a_name_that_matches_no_namespace_warns(teams):
    policies = [
        {"name": "slip", "match": {"namespace_selector": "tier=prd"}},
        {"name": "half", "match": {"namespaces": ["prod", "taem-*"]}},
    ]

    assert sweep(teams, *policies, check=True)["warnings"] == [
        "The policy slip matches no namespace of this cluster; check its spelling.",
        "The policy half has taem-*, which matches no namespace of this cluster; check its spelling.",
    ]
    assert sweep(teams, *policies, namespaces=["prod"], check=True)["warnings"] == [
        "The policy slip matches no namespace that this task works in; check its spelling."
    ]


def test_policies_cost_no_request_and_are_matched_once_for_each_namespace(teams):
    leaks(teams["prod"], 50, prefix="more")
    requests = teams["prod"].server.requests
    sweep(teams, check=True)
    without = len(requests)
    policies = [{"match": {"namespaces": [f"*-{number}"], "namespace_selector": "a=b"}} for number in range(20)]

    with mock.patch.object(Match, "covers", autospec=True, side_effect=Match.covers) as covers:
        sweep(teams, *policies, check=True)

    assert len(requests) == 2 * without
    # Once for the findings, and once for the warnings.
    assert covers.call_count == 2 * len(teams) * len(policies)


def test_what_the_operator_names_is_under_no_policy(scene):
    owner = scene.pod("owner")
    mark = owner_mark(owner)
    worker = scene.pod("worker", annotations=mark)
    scene.finish(owner)

    result = scene.sweep(owner=next(iter(mark.values())), policies=[{"match": EVERYWHERE, "mode": "ignore"}])

    assert scene.gone(worker), result


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"mode": "release"}, "The policy mine applies."),
        ({"mode": "report"}, "It is only reported: it is not released under the policy mine."),
        ({"mode": "ignore"}, "but it is ignored under the policy mine."),
        ({"min_age": "1d"}, "It is too young: min_age is 1d under the policy mine."),
    ],
)
def test_explain_names_the_policy(teams, policy, words):
    with teams["prod"].connected():
        answer = ask("prod/prod-0", orphan_sweep={"policies": [{"name": "mine", "match": EVERYWHERE, **policy}]})

    assert words in answer.words
    assert answer.settings == {}


@pytest.mark.parametrize(
    ("options", "swept"),
    [
        ({"namespaces": ["team-*"]}, {"team-a", "team-b"}),
        ({"namespaces": ["team-?", "prod"], "exclude_namespaces": ["*-b"]}, {"team-a", "prod"}),
        ({"namespaces": ["*"], "exclude_namespaces": ["team-*"]}, {"prod"}),
        ({"namespaces": ["p*", "kube-system"]}, {"prod", "kube-system"}),
    ],
)
def test_namespaces_takes_globs_which_never_match_a_system_namespace(teams, options, swept):
    teams["kube-system"] = teams["prod"].neighbour("kube-system")
    leaks(teams["kube-system"], 1, gpus=1)

    result = sweep(teams, **options)

    assert {name for name, scene in teams.items() if not scene.pods()} == swept
    assert (set(result["accelerators_by_namespace"]), result["warnings"]) == (swept, [])


def test_a_glob_that_matches_nothing_warns_and_a_missing_name_beside_a_glob_is_an_error(teams):
    assert "namespaces has taem-*, which matches no" in sweep(teams, namespaces=["taem-*"])["warnings"][0]
    assert "There is no namespace 'prd'" in sweep(teams, namespaces=["team-*", "prd"])["msg"]
    assert teams["prod"].server.writes == []


def test_explain_says_that_a_glob_leaves_it_out(teams):
    with teams["prod"].connected():
        answer = ask("prod/prod-0", orphan_sweep={"namespaces": ["team-*"]})

    assert "It is out of scope: namespaces has only team-*." in answer.words
    assert answer.settings == {"noleak_namespaces": ["team-*", "prod"]}


def test_a_policy_that_earlier_ones_leave_nothing_to_gives_a_warning(teams):
    production = {"name": "production", "match": {"namespaces": ["prod"]}, "mode": "report"}
    everything = {"match": {"namespaces": ["*"]}, "min_age": "1m"}
    one_rule = {"match": {"rules": ["expired"]}, "min_age": "1m"}

    assert sweep(teams, everything, production, check=True)["warnings"] == [
        "The policy production decides nothing, because earlier ones match first; move it up."
    ]
    assert not sweep(teams, production, everything, check=True).get("warnings")
    assert not sweep(teams, one_rule, production, check=True).get("warnings")


def test_an_excluded_namespace_that_does_not_exist_gives_a_warning(teams):
    result = teams["prod"].sweep(namespaces=None, exclude_namespaces=["prd", "team-*", "kube-*"], check=True)

    assert result["warnings"] == [
        "exclude_namespaces has prd, which matches no namespace of this cluster; check its spelling."
    ]
