import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.marks import kept_by


@pytest.mark.parametrize(
    "text", ["noleak-keep", "noleak-keep: debugging", "(noleak-keep, ask)", "noleak-keep=2099-01-01T00:00:00Z"]
)
def test_the_keep_word_keeps_whatever_stands_around_it(text):
    assert kept_by(text, "node gpu-1", now=2e9)


@pytest.mark.parametrize("text", ["", "keep", "noleak-keep=false", "noleak-keep=2020-01-01T00:00:00Z"])
def test_a_mark_that_is_missing_off_or_expired_keeps_nothing(text):
    assert kept_by(text, "node gpu-1", now=2e9) is None
