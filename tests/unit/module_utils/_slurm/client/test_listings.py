"""The readers against other releases' output, and input that is not what it should be."""

import json
import os
from pathlib import Path

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.process import Finished
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client.commands import SlurmError, parse_entries
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client.listings import (
    parse_all,
    parse_job,
    parse_node,
)


def upstream(release, field):
    if not (folder := os.environ.get("NOLEAK_UPSTREAM_DIR")):
        pytest.skip("needs NOLEAK_UPSTREAM_DIR, with the output of other Slurm releases in slurm-json/")
    output = Path(folder, "slurm-json", f"{release}-{field}.json").read_bytes()
    return parse_entries(Finished(0, output, ""), field, "scontrol")


@pytest.mark.parametrize("release", ["24.05", "25.05", "25.11"])
def test_the_output_of_other_releases_is_read(release):
    nodes, jobs = upstream(release, "nodes"), upstream(release, "jobs")
    assert nodes and jobs
    for raw, node in zip(nodes, parse_all(nodes, parse_node), strict=True):
        assert (node.name, node.address, node.state) == (raw["name"], raw["address"], set(raw["state"]))
        assert node.gpus == (4 if raw["gres"] else 0) and not node.is_off
        assert (node.last_activity or 0) >= raw["last_busy"]["number"]
    for raw, job in zip(jobs, parse_all(jobs, parse_job), strict=True):
        assert (job.id, job.uid, job.submitted) == (raw["job_id"], raw["user_id"], raw["submit_time"]["number"])
        assert job.has_left == (raw["job_state"] not in (["RUNNING"], ["PENDING"]))


@pytest.mark.parametrize(
    "output",
    ["", "[]", "{}", '{"nodes": [{"na', '{"nodes": [], "errors": [{"error": "down"}]}', '{"nodes": [{"name": "a"}]}'],
)
def test_output_that_is_not_a_whole_list_is_an_error(output):
    with pytest.raises(SlurmError):
        parse_all(parse_entries(Finished(0, output.encode(), ""), "nodes", "sinfo"), parse_node)


def test_invalid_utf8_hides_no_job():
    output = json.dumps({"jobs": [{"name": "X"}, {"name": "b"}]}).encode().replace(b"X", b"\xff")
    assert len(parse_entries(Finished(0, output, ""), "jobs", "squeue")) == 2
