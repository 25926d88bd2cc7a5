"""Policies by account and partition, and findings about which several have a say."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.policy_list import parse_policy_list
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.rule_names import IS_REAPABLE
from ansible_collections.noleak.cluster.plugins.module_utils._owners.status import ENDED, OwnerStatus
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.reservations import Reservation

from support.dispatching import DEAD
from support.slurm_snapshots import LONG_AGO, NOW, instance, job, jobs_view, node, nodes_view, planned, record

STATUSES = {DEAD: OwnerStatus(ENDED, "it has ended", False, LONG_AGO, NOW - LONG_AGO)}


def policy(name, mode=None, **keys):
    own = {key: keys.pop(key) for key in ("min_age", "notice") if key in keys}
    return {"name": name, "match": keys, **own, **({"mode": mode} if mode else {})}


def decided(view, *policies):
    rows = planned(view, policies=parse_policy_list(policies, IS_REAPABLE))
    return {name: f"{row.outcome.value} {row.policy}".strip() for name, row in rows.items()}


def queue(*jobs, **fields):
    return jobs_view(*jobs, statuses=STATUSES, **fields)


def test_a_job_is_matched_by_all_the_keys_for_slurm_and_by_none_for_kubernetes():
    view = queue(
        job(1, DEAD, account="physics", partition="gpu-a"),
        job(2, DEAD, account="physics"),
        job(3, DEAD, account="ci"),
        job(4, DEAD),
    )

    assert decided(
        view,
        policy("kubernetes", "ignore", namespaces=["*"]),
        policy("both", "report", accounts=["Phys*"], partitions=["gpu-?"], namespaces=["physics"]),
        policy("hidden", "ignore", accounts=["ci"]),
        policy("slow", accounts=["?*"], min_age="1d"),
    ) == {"1": "reported both", "2": "too_young slow", "4": "planned"}


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ({"mode": "release"}, {"mode": "report"}, "reported b"),
        ({"mode": "ignore"}, {"mode": "release"}, "reported a"),
        ({"mode": "ignore"}, None, "reported a"),
        ({"mode": "ignore"}, {"mode": "ignore"}, None),
        ({"min_age": 0}, {"min_age": "1d"}, "too_young b"),
        ({"mode": "release"}, None, "planned a"),
    ],
)
@pytest.mark.parametrize("thing", ["pending job", "heterogeneous job", "instance"])
def test_in_several_partitions_the_strictest_policy_holds(thing, first, second, outcome):
    off = node("n1", "IDLE+CLOUD+POWERED_DOWN", "10.0.0.1", partitions=["a", "b"])
    view, name = {
        "pending job": (queue(job(1, DEAD, "PENDING", partition="a,b")), "1"),
        "heterogeneous job": (queue(*(job(n, DEAD, het_job_id=1, partition=p) for n, p in ((1, "a"), (2, "b")))), "1"),
        "instance": (nodes_view(off, instances=[instance("i-1", "10.0.0.1")]), "i-1"),
    }[thing]
    policies = [policy(each, partitions=[each], **keys) for each, keys in (("a", first), ("b", second)) if keys]

    assert decided(view, *policies).get(name) == outcome


def test_the_longest_notice_and_the_longest_min_age_can_come_from_different_policies():
    view = queue(job(1, DEAD, "PENDING", partition="a,b"), job(2, DEAD, partition="b"), job(3, DEAD))
    given = [
        policy("a", partitions=["a"], notice="4h", min_age=0),
        policy("b", partitions=["b"], notice=0, min_age=900),
    ]
    limits = Policy(notice=60, policies=parse_policy_list(given, IS_REAPABLE))

    terms = {name: limits.terms_for(row.finding, row.rule, view)[:2] for name, row in planned(view).items()}

    assert terms == {"1": (900, 14400), "2": (900, 0), "3": (300, 60)}
    assert Policy(policies=limits.policies).gives_notices
    assert not Policy(policies=parse_policy_list(given[1:], IS_REAPABLE)).gives_notices


def test_a_suspect_goes_only_if_each_of_its_partitions_opts_in():
    stuck = {"state": "PENDING", "state_reason": "DependencyNeverSatisfied"}
    view = queue(job(1, partition="a", **stuck), job(2, partition="a,b", **stuck))

    opted_in = policy("a", "release", partitions=["a"], rules=["dependency_never_satisfied"])

    assert decided(view, opted_in) == {"1": "planned a", "2": "reported"}


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ({"mode": "report"}, "reported prod"),
        ({"mode": "ignore"}, "reported prod"),
        ({"mode": "report", "rules": ["dependency_never_satisfied"]}, "reported prod"),
        ({"min_age": "1d"}, "too_young prod"),
        ({"min_age": 0}, "planned"),
    ],
)
def test_a_cancel_answers_to_the_policies_of_the_jobs_that_need_it_to_succeed(keys, outcome):
    def waiting(number, dependency, account):
        return job(number, state="PENDING", dependency=f"{dependency}(unfulfilled)", account=account)

    view = queue(
        job(1, DEAD, account="ci"),
        waiting(2, "afterok:1", "ci"),
        waiting(3, "afterok:2", "prod"),
        job(4, DEAD, account="ci"),
        waiting(5, "afterany:4", "prod"),
    )

    assert decided(view, policy("prod", accounts=["prod"], **keys)) == {"1": outcome, "4": "planned"}


def test_what_has_no_known_place_answers_to_every_policy_that_could_match():
    orphan = nodes_view(node("n1", "IDLE+CLOUD", "10.0.0.1"), instances=[instance("i-1", "10.0.0.1"), instance("i-2")])
    ledger = queue(records=[record("left", DEAD)])
    damaged = queue(job(1, DEAD, partition="prod")._replace(partition="", unreadable=frozenset(["partition"])))
    prod, first = policy("prod", "ignore", partitions=["prod"]), policy("first", rules="orphan_instance,dispatch_left")

    assert decided(orphan, prod) == {"i-2": "reported prod"}
    assert decided(ledger, prod) == {"left.json": "reported prod"}
    assert decided(damaged, policy("prod", "report", partitions=["prod"])) == {"1": "reported prod"}
    assert decided(orphan, first, prod) == {"i-2": "planned first"}
    assert decided(ledger, first, prod) == {"left.json": "planned first"}
    assert decided(orphan, policy("team", "report", accounts=["physics"])) == {"i-2": "planned"}


def test_a_record_stays_while_a_policy_keeps_its_job():
    view = queue(job(1, DEAD, words="noleak-attempt=left"), records=[record("left", DEAD)])

    assert decided(view, policy("first", rules=["dispatch_left"]), policy("all", "ignore", partitions=["*"])) == {}
    assert set(decided(view)) == {"1", "left.json"}


def test_a_reservation_is_matched_by_the_partitions_of_its_nodes():
    nodes = {name: node(name, "IDLE+RESERVED", gres="gpu:4", partitions=[name]) for name in ("main", "dev")}
    reservations = [Reservation(name, LONG_AGO, (name,), False, None, "ana", "") for name in nodes]
    view = queue(reservations=reservations, nodes=nodes)

    for hiding in (policy("dev", "ignore", partitions=["dev"]), policy("dev", partitions=["dev"], min_age="1d")):
        assert decided(view, hiding) == {"reservation/main": "reported"}


@pytest.mark.parametrize(
    ("first", "second", "is_shadowed"),
    [
        ({"partitions": ["*"]}, {"partitions": ["main"]}, True),
        ({"partitions": ["m*"]}, {"partitions": ["main"], "accounts": ["phys*"]}, True),
        ({"accounts": ["p*"]}, {"accounts": ["physics"]}, True),
        ({"accounts": ["physics"]}, {"accounts": ["p*"]}, False),
        ({"accounts": ["physics"]}, {"partitions": ["main"]}, False),
        ({"partitions": ["main"]}, {"partitions": ["main", "gpu"]}, False),
        ({"partitions": ["main", "gpu"]}, {"partitions": ["*"]}, False),
        ({"rules": ["owner_gone"]}, {"partitions": ["main"]}, False),
    ],
)
def test_a_policy_that_earlier_ones_leave_nothing_to_gives_a_warning(first, second, is_shadowed):
    policies = parse_policy_list([policy("a", "release", **first), policy("b", "report", **second)], IS_REAPABLE)

    warning = "The policy b decides nothing, because earlier ones match first; move it up."
    assert list(policies.about_partitions(["main", "gpu"])) == [warning] * is_shadowed
