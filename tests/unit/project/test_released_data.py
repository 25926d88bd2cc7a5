"""What any release has stored still opens whole. That release's own code made the samples."""

import json
import os
import re
from types import SimpleNamespace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.marks import keep_protection
from ansible_collections.noleak.cluster.plugins.module_utils._kube.daemonset.saved import SavedDefinition
from ansible_collections.noleak.cluster.plugins.module_utils._kube.daemonset.server import Server
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.marks import annotations_to_read
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import Key
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.dispatch import Dispatch
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.ledger import Ledger
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.work import Attribution, group
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.marks import kept_by
from ansible_collections.noleak.cluster.plugins.plugin_utils._report import document, metrics

from releases import RELEASES
from releases.interface import key_paths
from support import slurm_snapshots
from support.sample_fleet import NOW, entry, found, report_of, sample_report

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def load(path):
    return json.loads(path.read_text())


@pytest.fixture
def ledger(release, tmp_path):
    for sample in (release / "ledger").iterdir():
        (tmp_path / sample.name).write_bytes(sample.read_bytes())
        (tmp_path / sample.name).chmod(0o600)
    return Ledger(str(tmp_path))


def job_of(dispatched, comment):
    return slurm_snapshots.job(dispatched["job_id"], user_id=os.geteuid(), comment=comment, submit_time=1)


def test_records_from_the_module_and_the_wrapper_open_whole(release, ledger):
    dispatched = load(release / "dispatched.json")
    records, damaged = ledger.read()

    assert ({each["written_by"] for each in dispatched}, damaged) == ({"module", "wrapper"}, [])
    assert {record.job_id: (str(record.owner), list(record.workspaces), record.agent) for record in records} == {
        each["job_id"]: (each["owner"], each["workspaces"], each["jenkins_agent"]) for each in dispatched
    }
    for record in records:
        stored = load(release / f"ledger/{record.id}.json")
        assert (record.attempt, record.submitted) == (stored["attempt"], stored["job"]["submit_time"])
        assert not record.incomplete


def test_the_module_still_removes_the_records_that_it_wrote(release, ledger):
    for each in load(release / "dispatched.json"):
        if each["written_by"] == "module":
            options = {**each, "ledger_dir": ledger.folder, "attempt": "1", "job_id": None}
            before = len(ledger.read()[0])
            changes = Dispatch(options).remove(check_mode=False)
            # It also writes each record that must now spare its workspace.
            assert len([change for change in changes if not change.startswith("write ")]) == 1
            assert [len(found) for found in ledger.read()] == [before - 1, 0]

    assert {record.attempt == record.id for record in ledger.read()[0]} == {True}, "only the wrapper's are left"


def test_the_marks_on_a_job_still_name_its_owner_and_its_record(release, ledger):
    records = ledger.read()[0]
    for dispatched in load(release / "dispatched.json"):
        job = job_of(dispatched, dispatched["comment"])
        (work,) = group([job], Attribution([job], []))
        assert [str(owner) for owner in work.owners] == [dispatched["owner"]]

        # With another id, only the comment can tie the job to its record.
        job = job._replace(id=job.id + 1000)
        (record_id,) = Attribution([job], records).jobs_of
        assert load(release / f"ledger/{record_id}.json")["job"]["id"] == dispatched["job_id"]


def test_the_marks_that_users_write_are_still_read(release):
    names = ["noleak.cluster/keep", "noleak.cluster/expires", "noleak.cluster/owner"]
    assert annotations_to_read(*names) == names
    for value, keeps in (("true", True), ("2099-01-01T00:00:00Z", True), ("2020-01-01T00:00:00Z", False)):
        assert bool(keep_protection(value, "a pod", NOW)) == keeps
        assert bool(kept_by(f"debugging noleak-keep={value}", "a job", NOW)) == keeps
    assert kept_by("noleak-keep", "a job", NOW)


def test_the_saved_daemonset_opens_whole(release):
    sample = load(release / "saved_daemonset.json")
    configmap, named = sample["configmap"], sample["daemonset"]["metadata"]
    path = f"/api/v1/namespaces/{named['namespace']}/configmaps/{configmap['metadata']['name']}"
    # The sample is the request that the release sent. An API server adds these fields.
    metadata = {**configmap["metadata"], "namespace": named["namespace"], "uid": "1", "resourceVersion": "1"}
    stored = {**configmap, "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    transport = SimpleNamespace(get={path: stored}.get)
    server = Server(transport, None, Key("apps", "DaemonSet", named["namespace"], named["name"]))

    assert SavedDefinition(server).load() == json.loads(configmap["data"]["definition"])


@pytest.mark.parametrize("playbook", ["audit", "cleanup"])
def test_a_report_still_opens_and_a_new_one_has_all_of_its_keys(release, playbook):
    released, current = load(release / playbook / "report.json"), sample_report()

    assert document.stats(released)["summary"] == released["summary"]
    assert current["format"] == released["format"]
    keys = key_paths(current)
    if "findings.fingerprint" in key_paths(released):
        # Only a planned finding has the keys that approval needs, and the sample has none.
        keys |= key_paths(report_of(entry(found("worker", outcome="planned"), check_mode=True)))
    assert key_paths(released) - keys == set()


def series(text):
    """By name and labels, each value."""
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


def metrics_after(release, playbook, previous):
    """The metrics that this code writes for the release's run of `playbook`, at the time of that run."""
    stored = (release / playbook / "noleak.prom").read_text()
    now = max(map(int, re.findall(r"^noleak_last_run_timestamp_seconds\S+ (\d+)$", stored, re.MULTILINE)))
    return metrics.render(load(release / playbook / "report.json"), previous, now=now, inventory=["localhost"])


def test_the_same_runs_give_every_metric_with_the_same_labels_type_and_value(release):
    stored = (release / "cleanup/noleak.prom").read_text()
    written = metrics_after(release, "cleanup", metrics_after(release, "audit", ""))

    assert [line for line in stored.splitlines() if not line.startswith("# HELP") and f"{line}\n" not in written] == []


def test_a_new_run_carries_the_stored_metrics_over(release):
    stored = (release / "cleanup/noleak.prom").read_text()
    other_hosts = metrics.render(sample_report(), stored, now=NOW, inventory=["localhost"])
    (counter,) = (name for name in series(stored) if name.startswith("noleak_accelerators_freed_total"))

    assert series(stored).items() <= series(other_hosts).items()
    assert int(series(metrics_after(release, "cleanup", stored))[counter]) == 2 * int(series(stored)[counter])
