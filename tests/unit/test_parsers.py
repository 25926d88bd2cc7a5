import runpy

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._core.times import (
    format_duration,
    parse_duration,
    parse_time,
)
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.accelerators import Accelerators
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.selectors import LabelSelector
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import (
    JenkinsBuild,
    PodOwner,
    Unresolvable,
    controller_name,
    parse_owner,
)

from support.dispatching import WRAPPER

UID = "5f0c1a2b-0000-4000-8000-0123456789ab"


@pytest.mark.parametrize(
    ("text", "seconds"), [(90, 90), ("90s", 90), ("5m", 300), ("1h30m", 5400), (" 2d ", 172800), (0, 0)]
)
def test_durations(text, seconds):
    assert parse_duration(text, "min_age") == seconds


@pytest.mark.parametrize(
    "text", ["", None, True, -5, 1.5, "5 minutes", "m", "30m1h", "1h30", "5M", "\N{SUPERSCRIPT TWO}"]
)
def test_bad_durations_name_the_option_and_the_form(text):
    with pytest.raises(InputError, match=r"^min_age is .* write it like 90, 90s"):
        parse_duration(text, "min_age")


def test_durations_are_shown_in_their_two_largest_units():
    assert [format_duration(s) for s in (-1, 59, 60, 11520, 90061)] == ["0s", "59s", "1m", "3h12m", "1d1h"]


@pytest.mark.parametrize(
    "text", ["2026-03-01T09:14:00Z", "2026-03-01t09:14:00.123456789z", "2026-03-01 10:14:00+01:00"]
)
def test_times(text):
    assert parse_time(text) == 1772356440


@pytest.mark.parametrize(
    "text",
    [
        None,
        5,
        "",
        "2026-03-01",
        "2026-03-01T09:14:00",
        "2026-13-01T00:00:00Z",
        "0001-01-01T00:00:00Z",
        "1970-01-01T00:00:00-05:00",
    ],
)
def test_missing_zero_and_ambiguous_times_are_no_time(text):
    assert parse_time(text) is None


def test_a_cluster_name_may_hold_slashes_and_colons():
    assert parse_owner(f"pod:arn:aws:eks:cluster/prod/ci/agent/{UID}\n") == PodOwner(
        "arn:aws:eks:cluster/prod", "ci", "agent", UID
    )


@pytest.mark.parametrize(
    "text",
    ["", "pod:./ci/agent", "pod:./ci/agent/", f"pod:/ci/agent/{UID}", f"pod:.//agent/{UID}", f"pod:./ci/../{UID}"],
)
def test_incomplete_owner_references_name_nothing(text):
    assert not isinstance(parse_owner(text), PodOwner)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("HTTPS://CI.example:443/", "https://ci.example"),
        ("http://me:secret@ci.example:8080/Jenkins/2//", "http://ci.example:8080/Jenkins/2"),
        ("http://[fd00::1]:80", "http://[fd00::1]"),
        *((url, None) for url in ("", "ci.example", "https://", "https://ci.example.", "https://ci/a b", "ftp://ci")),
    ],
)
def test_the_sweep_and_the_wrapper_spell_a_controller_alike(url, name):
    assert controller_name(url) == runpy.run_path(str(WRAPPER))["controller_name"](url) == name


def test_a_controller_in_a_mark_gives_no_other_mark_a_new_meaning():
    assert parse_owner("jenkins:a/7@https://ci.example/8") == JenkinsBuild("a", 7, "https://ci.example/8")
    assert parse_owner("jenkins:a/7@ci.example/8") == JenkinsBuild("a/7@ci.example", 8)
    for rest in ("", "ci.example", "https://", "https://ci.example,", "$JENKINS_URL", "https://me:secret@ci.example"):
        assert isinstance(parse_owner(f"jenkins:a/7@{rest}"), Unresolvable)


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ("app=train", True),
        ("app == train, !debug", True),
        ("app in (serve, train),tier!=cpu", True),
        ("a.io/run,tier notin (cpu)", True),
        ("app!=train", False),
        ("app=train,debug", False),
        ("app notin (train,serve)", False),
    ],
)
def test_label_selectors(selector, matches):
    assert LabelSelector.parse(selector, "selector").matches({"app": "train", "a.io/run": "7"}) is matches


@pytest.mark.parametrize(
    "selector", ["", " ", ",", "app=", "app=a,", "=a", "app in ()", "app=a b", "app=a&x=1", "!app=a"]
)
def test_blank_or_malformed_selectors_are_refused(selector):
    with pytest.raises(InputError, match="blank or not a label selector"):
        LabelSelector.parse(selector, "selector")


def test_accelerators_are_counted_as_the_scheduler_counts_them():
    def container(restart=None, **limits):
        return {"restartPolicy": restart, "resources": {"limits": limits}}

    gpu, mig = "nvidia.com/gpu", "nvidia.com/mig-1g.5gb"
    spec = {
        "initContainers": [container("Always", **{gpu: "1"}), container(**{gpu: "8"})],
        "containers": [
            container(**{gpu: "2", mig: "2000m", "nvidia.com/mlnxnics": "4"}),
            container(**{"x.io/npu": "1k"}),
        ],
    }

    assert Accelerators().of_pod(spec) == {gpu: 9, mig: 2}
    assert Accelerators(["x.io/*"]).of_pod(spec)["x.io/npu"] == 1000
