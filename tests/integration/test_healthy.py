"""A slice of the campaign of healthy fleets, and proof that it can fail."""

import contextlib

import pytest

from healthy import campaign
from healthy.campaign import SHAPES, SYSTEMS, deal, failure_lines, run_fleets
from healthy.product import NoSuchProduct, Product, product_at
from healthy.verdict import Fleet, Plot, Verdict
from support.running import ROOT, Result

RELEASED = "575fdc5"
# Shapes in which that commit stops live or kept work.
FAULTS_OF_THE_RELEASE = {
    "an absence from a read that could not have found it": {
        "owned_by_its_namespace",
        "slip_in_the_parents_selector",
        "restored_after_its_owner",
        "queued_leader_labelled_on_its_template",
        "staging_build_that_production_discarded",
        "addresses_joined_by_commas",
    },
    "an end that is none": {
        "mpi_job_with_an_evicted_worker",
        "made_by_a_finished_installer",
        "ray_head_that_outlives_its_workers",
        "static_node_boots",
    },
    "a keep mark that is ignored": {
        "daemonset_with_a_kept_dependent",
        "keep_on_the_template_of_a_queued_member",
        "keep_on_a_volume_claim",
        "keep_comment_after_a_rare_option",
        "workspace_from_an_unset_variable",
    },
}


def every_shape():
    """A plot's choices follow from its seed and its own name, so a new shape changes no other."""
    for system, seeds, size in (("kubernetes", 3, 10), ("slurm-jobs", 1, 10), ("slurm-nodes", 1, 1)):
        shapes = SYSTEMS[system][0]
        for seed in range(seeds):
            yield from (Fleet(seed, system, shapes[start : start + size]) for start in range(0, len(shapes), size))


@pytest.fixture(scope="module")
def verdicts():
    """Of the present code and, where git has it, of the release. Both judge the same planted objects."""
    with contextlib.ExitStack() as stack:
        products = {"present": Product()}
        with contextlib.suppress(NoSuchProduct):
            products[RELEASED] = stack.enter_context(product_at(RELEASED))
        found = run_fleets(list(every_shape()), products.values())
    return {name: found[product] for name, product in products.items()}


def test_no_change_is_planned_in_any_shape_and_the_control_leaks_are_found(verdicts):
    verdict = verdicts["present"]

    assert not verdict.failures, "\n".join(failure_lines(verdict.failures))
    assert verdict.shapes.keys() == SHAPES.keys()
    assert verdict.controls_found > verdict.runs.total()


@pytest.mark.parametrize("fault", FAULTS_OF_THE_RELEASE)
def test_the_release_is_caught(verdicts, fault):
    if RELEASED not in verdicts:
        pytest.skip(f"this clone's history lacks the released commit {RELEASED}")

    assert FAULTS_OF_THE_RELEASE[fault] - verdicts[RELEASED].failed_shapes.keys() == set()


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ({"findings": []}, "it missed a control leak of owner_gone"),
        ({"findings": [{"id": "leak", "outcome": "reported"}]}, "it missed a control leak of owner_gone"),
        ({"failed": True, "msg": "403", "findings": [{"id": "leak", "outcome": "planned"}]}, "the run failed: 403"),
    ],
)
def test_a_sweep_cannot_pass_by_doing_nothing(result, complaint):
    verdict, plot = Verdict(), Plot(7, every_shape)
    plot.controls["leak"] = "owner_gone"

    verdict.judge("sweep", Result(result), [plot])

    assert [(failure.seed, failure.what) for failure in verdict.failures] == [(7, complaint)]


def test_a_suspect_about_healthy_work_is_a_failure():
    verdict, plot = Verdict(), Plot(7, every_shape)
    plot.healthy.add("p")
    suspect = {"id": "p", "name": "p", "rule": "not_starting", "outcome": "reported", "evidence": "it waits"}

    verdict.judge("sweep", Result({"findings": [suspect]}), [plot])

    assert [failure.what for failure in verdict.failures] == ["not_starting flags p: it waits"]


def test_a_harness_error_fails_its_own_batch_and_the_others_go_on(monkeypatch):
    monkeypatch.setattr(campaign, "BATCH", 1)
    monkeypatch.setattr(campaign.kube_batch, "run", lambda fleets, verdicts, scoped: 1 / fleets[0].seed)

    verdict = run_fleets([deal(seed, "parent_by_name") for seed in range(3)], [Product()])[Product()]

    assert verdict.fleets.total() == 2
    assert ["ZeroDivisionError" in failure.what for failure in verdict.failures] == [True]


def test_the_generator_imports_nothing_of_the_product():
    sources = list((ROOT / "tests/healthy").rglob("*.py"))

    assert sources
    assert [path.name for path in sources if "module_utils" in path.read_text()] == []


def test_no_two_shapes_have_the_same_name():
    assert len(SHAPES) == sum(len(shapes) for shapes, _, _ in SYSTEMS.values())
