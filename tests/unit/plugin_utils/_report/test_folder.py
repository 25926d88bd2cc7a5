"""The folder that receives the reports."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._report import folder, publish

from support.sample_fleet import entry, report_of, sample_report


def test_a_write_that_fails_leaves_the_old_files(tmp_path, monkeypatch):
    publish.write(sample_report(), folder.ReportFolder(str(tmp_path)), [])
    before, synced = {path: path.read_text() for path in tmp_path.iterdir()}, []

    def fill_disk(descriptor):
        synced.append(descriptor)
        if len(synced) == 3:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(folder.os, "fsync", fill_disk)
    with pytest.raises(InputError, match="no space left on device"):
        publish.write(report_of(entry()), folder.ReportFolder(str(tmp_path)), [])
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("given", ["", " ", None, ["a"], True])
def test_a_folder_needs_a_path(given):
    with pytest.raises(InputError, match="must be the path of a folder"):
        folder.ReportFolder(given)
