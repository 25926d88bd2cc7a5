import json
import runpy
import shlex

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.work import owners_in
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.marks import (
    as_words,
    keep_command,
    kept_by,
    with_marks,
    without_keep_marks,
)

from support.dispatching import DEAD, LIVE, WRAPPER

JSON_COMMENTS = [
    "{}",
    " [ ] ",
    '{"team": "a b", "loss": 1.10, "big": 1e400}',
    '{"nested": {"list": [1, "}"]}}\n',
    '[{"a": 1}, "x"]',
    '{"noleak": "noleak-attempt=1", "after": "é"}',
    r'{"quoted": "{\"noleak\": \"x\"}"}',
]


@pytest.mark.parametrize(
    "text", ["noleak-keep", "noleak-keep: debugging", "(noleak-keep, ask)", "noleak-keep=2099-01-01T00:00:00Z"]
)
def test_the_keep_word_keeps_whatever_stands_around_it(text):
    assert kept_by(text, "node gpu-1", now=2e9)


@pytest.mark.parametrize("text", ["", "keep", "noleak-keep=false", "noleak-keep=2020-01-01T00:00:00Z"])
def test_a_mark_that_is_missing_off_or_expired_keeps_nothing(text):
    assert kept_by(text, "node gpu-1", now=2e9) is None


@pytest.mark.parametrize(
    "word",
    [
        *("noleak_keep", "NOLEAK_KEEP=true", "noleak.keep", "noleak:keep", "noleakkeep", "noleak-cluster/keep"),
        *("noleak-kep", "noleak-keeep", "noleak-kepe", "nolaek-keep", "noleak.cluster/kep=true", "noleak: keep"),
        *("noleak\N{EN DASH}keep", "noleak\N{NO-BREAK SPACE}keep", "no1eak-keep", "n0leak-keep"),
    ],
)
def test_a_misspelt_keep_word_keeps_and_can_be_taken_away(word):
    assert kept_by(f"noleak-owner=run:ci/1 {word}", "job 1", now=2e9)
    assert without_keep_marks(f"mine {word}") == "mine"


@pytest.mark.parametrize(
    "member",
    [
        r'"note": "mine\tnoleak-kep"',
        r'"note": "noleak\u2013keep"',
        r'"noleak.cluster\/keep": "true"',
        '"noleak": "keep"',
        '"noleak": {"keep": true}',
    ],
)
def test_json_does_not_hide_a_keep_word(member):
    assert kept_by(f'[{{"noleak": "noleak-owner={DEAD}"}}, {{{member}}}]', "job 1", now=2e9)


@pytest.mark.parametrize("text", ["noleak_keep=false", "noleak_keeper", "noleak-owner=heartbeat:/run/noleak/keep.7"])
def test_a_path_or_a_longer_word_is_no_misspelt_keep_word(text):
    assert kept_by(text, "job 1", now=2e9) is None


@pytest.mark.parametrize(
    "second",
    [
        *(f"{name}={LIVE}" for name in ("noleak_owner", "noleak-onwer", "noleak-ownr", "nolaek-owner", "noleak owner")),
        *(f"noleak-owners={LIVE}", f"noleak-owner:{LIVE}", f"noleak-owner = {LIVE}", f'"noleak-owner":"{LIVE}"}}'),
        *(f"noleak-owner{between}{LIVE}" for between in (" ", "2=", "-", "", "-b=")),
        *(f'"noleak-owner2": "{LIVE}"}}', f"n0leak-owner={LIVE}"),
    ],
)
def test_a_misspelt_owner_counts_only_beside_another(second):
    assert set(map(str, owners_in(f"noleak-owner={DEAD} {second}"))) == {DEAD, LIVE}
    assert not owners_in(second)


def test_an_owner_counts_that_follows_another_without_a_space():
    assert LIVE in map(str, owners_in(f"noleak-owner={DEAD}noleak-owner={LIVE}"))


def others_in(comment):
    parsed = json.loads(comment)
    if isinstance(parsed, dict):
        return {name: value for name, value in parsed.items() if name != "noleak"}
    return [each for each in parsed if "noleak" not in each]


@pytest.mark.parametrize("comment", JSON_COMMENTS)
def test_json_stays_valid_when_it_is_marked_snoozed_twice_and_unkept(comment):
    owner = 'noleak-owner=heartbeat:/a"b\\c'
    marked = snoozed = with_marks(comment, owner)
    for until in ("2020-01-01T00:00:00Z", "2040-01-01T00:00:00Z"):
        snoozed = shlex.split(keep_command("JobId=1", snoozed, until))[-1].removeprefix("Comment=")
    unkept = without_keep_marks(snoozed)

    for text in (marked, snoozed, unkept):
        assert others_in(text) == others_in(comment)
        assert owner in as_words(text).split()
    assert kept_by(snoozed, "job 1", now=2e9).reason.endswith("until 2040-01-01T00:00:00Z")
    assert kept_by(snoozed, "job 1", now=3e9) is kept_by(unkept, "job 1", now=2e9) is None


@pytest.mark.parametrize("comment", [*JSON_COMMENTS, "", "mine", "42", '{"cut": ', pytest.param("[" * 5000, id="deep")])
def test_the_wrapper_marks_a_comment_as_the_modules_do(comment):
    assert runpy.run_path(str(WRAPPER))["marked"](comment, "a=b c") == with_marks(comment, "a=b c")


def test_other_text_gets_the_marks_as_words():
    assert with_marks('{"cut": ', "noleak-keep") == '{"cut":  noleak-keep'
    assert without_keep_marks("mine noleak-keep=true x") == "mine x"
