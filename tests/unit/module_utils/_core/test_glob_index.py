from fnmatch import fnmatchcase

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.glob_index import GlobIndex

GLOBS = ["*", "*-a", "team", "team-*", "team-?", "team-[ab]", "team-[!a]", "team-a", "t[", "other-*"]


@pytest.mark.parametrize("name", ["", "team", "team-", "team-a", "team-b", "team-long", "t["])
def test_it_offers_every_glob_that_matches_and_none_with_another_start(name):
    index = GlobIndex()
    for number, glob in enumerate(GLOBS):
        index.add(glob, number)
    offered = {GLOBS[number] for number in index.candidates(name)}
    assert offered >= {glob for glob in GLOBS if fnmatchcase(name, glob)}
    assert "other-*" not in offered
