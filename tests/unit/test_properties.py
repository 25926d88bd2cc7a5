"""Seeded property tests: each parser gives back what was written, and refuses all else in its own words."""

import contextlib
import json

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._core.process import Finished
from ansible_collections.noleak.cluster.plugins.module_utils._core.times import format_time, parse_duration, parse_time
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.json_object import without_managed_fields
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import Unresolvable, parse_owner
from ansible_collections.noleak.cluster.plugins.module_utils._slurm import hostlist
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client import listings
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client.commands import SlurmError, parse_entries
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs import ledger
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=75, suppress_health_check=list(HealthCheck)
)

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["set", "number", "id"]), inner),
    max_leaves=5,
)
names = st.from_regex(r"[a-z][a-z0-9]{0,5}", fullmatch=True).filter(lambda name: name != "null")
owners = st.one_of(
    st.builds("pod:{}/{}/{}/{}".format, names, names, names, st.uuids()),
    st.builds("heartbeat:/{}".format, names),
    st.builds("jenkins:{}/{}/{}".format, names, names, st.integers(1, 10**9)),
    st.builds("jenkins:{}/{}@https://{}/{}".format, names, st.integers(1, 10**9), names, st.integers(1, 9)),
    st.builds("run:{}/{}".format, names, names),
)
JOB = {"job_id": 7, "user_id": 0, "submit_time": 1772356440, "job_state": "RUNNING", "name": "train", "comment": ""}
JOB |= {"array_job_id": 0, "array_task_id": None, "gres_detail": [], "standard_output": ""}
NODE = {"name": "a", "address": "b", "hostname": "c", "state": ["IDLE"], "partitions": [], "gres": "", "last_busy": 0}


@seeded
@given(st.lists(st.integers(0, 10**6), min_size=4, max_size=4))
def test_a_duration_is_the_sum_of_its_parts(parts):
    days, hours, minutes, seconds = parts
    assert (
        parse_duration(f"{days}d{hours}h{minutes}m{seconds}s", "x")
        == ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    )


@seeded
@given(st.text("0123456789dhms -.\N{ARABIC-INDIC DIGIT ONE}") | scalars)
def test_anything_else_is_a_duration_or_an_input_error(text):
    with contextlib.suppress(InputError):
        assert parse_duration(text, "x") >= 0


@seeded
@given(st.integers(10**6, 2 * 10**11))
def test_a_time_survives_being_written(moment):
    assert parse_time(format_time(moment)) == moment


@seeded
@given(st.from_regex(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)", fullmatch=True) | scalars)
def test_a_time_that_is_read_can_be_written(text):
    moment = parse_time(text)
    assert moment is None or parse_time(format_time(moment)) == moment


@seeded
@given(owners, st.sampled_from(",;)}$\"'"))
def test_an_owner_survives_being_written_and_punctuation_never_makes_another_run_or_pod(text, punctuation):
    assert str(parse_owner(text)) == text
    assert isinstance(parse_owner(text + punctuation), Unresolvable) or text.startswith("heartbeat:")


@seeded
@given(st.tuples(st.sampled_from(["pod:", "run:", "jenkins:", "heartbeat:", ""]), st.text()).map("".join))
def test_any_text_is_an_owner_that_reads_back_or_is_unresolvable(text):
    owner = parse_owner(text)
    assert isinstance(owner, Unresolvable) or parse_owner(str(owner)) == owner


@seeded
@given(st.lists(st.from_regex(r"[ab]-?[019]{0,3}", fullmatch=True), max_size=30))
def test_a_hostlist_expands_to_what_was_compressed(nodes):
    assert [name for text, _ in hostlist.compress(nodes) for name in hostlist.expand(text, "x")] == nodes


@seeded
@given(st.text("ab019[],- "))
def test_any_text_is_a_hostlist_of_plain_names_or_an_input_error(text):
    with contextlib.suppress(InputError):
        assert all(name and not set(name) & set("[], ") for name in hostlist.expand(text, "x"))


@seeded
@given(
    owners,
    st.lists(names.map("/{}".format), max_size=3),
    st.none() | names,
    st.none() | st.tuples(st.integers(1), st.integers(1)),
)
def test_a_record_survives_being_written(owner, workspaces, agent, job):
    record = ledger.decode(ledger.encode(parse_owner(owner), "1", job, workspaces, agent))
    assert (str(record.owner), list(record.workspaces), record.agent) == (owner, workspaces, agent)
    assert (record.job_id, record.submitted) == (job or (None, None))


@seeded
@given(
    st.dictionaries(st.sampled_from(["format", "owner", "job", "workspaces", "jenkins_agent", "attempt"]), values),
    st.binary(max_size=3),
)
def test_a_damaged_record_is_refused_or_names_only_plain_paths(changes, tail):
    content = json.dumps({"format": 1, "owner": "run:a/b", **changes}).encode() + tail
    with contextlib.suppress(ValueError):
        assert all(path.startswith("/") and ".." not in path.split("/") for path in ledger.decode(content).workspaces)


@seeded
@given(st.text(), st.binary(max_size=4).filter(lambda junk: not set(junk) & set(b'"\\')))
def test_one_jobs_name_never_changes_another_job(name, junk):
    document = (
        json.dumps({"jobs": [{**JOB, "job_id": 1, "name": name + "JUNK"}, JOB]}).encode().replace(b'JUNK"', junk + b'"')
    )
    jobs = listings.parse_all(parse_entries(Finished(0, document, ""), "jobs", "squeue"), listings.parse_job)
    assert jobs[1:] == [listings.parse_job(JOB)]


@seeded
@given(st.dictionaries(st.sampled_from(sorted({*JOB, *NODE})), values, max_size=2))
def test_unfamiliar_json_is_read_or_is_a_slurm_error(changes):
    for sample, parse in ((JOB, listings.parse_job), (NODE, listings.parse_node)):
        with contextlib.suppress(SlurmError):
            assert listings.parse_all([{**sample, **changes}], parse)[0].state


@pytest.mark.parametrize("text", ["a[1-999999999999]", "a[1-999]b[1-999]c[1-999]", "a," * 2**22], ids=len)
def test_a_hostlist_past_the_limits_is_refused_before_it_is_expanded(text):
    with pytest.raises(InputError, match=r"more than 200000 names|longer than 4 MiB"):
        hostlist.expand(text, "nodes")


# Text that imitates the markers, as keys and as values.
pieces = st.sampled_from(
    [
        "managedFields",
        "spec",
        "kind",
        ']}},{"kind":',
        ',"managedFields":[',
        ']},"spec":',
        "[",
        "]",
        '"',
        "\\",
        "},",
        "a",
    ]
)
tricky_text = st.lists(pieces, min_size=1, max_size=2).map("".join)
tricky = st.recursive(
    tricky_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(tricky_text, inner, max_size=3),
    max_leaves=8,
)


def pod_list(*pods):
    """A pod whose spec is a list stands for one of which only the metadata was asked for."""
    items = [
        {"kind": "Pod", "metadata": {"a": other, "managedFields": fields}}
        | ({} if isinstance(spec, list) else {"spec": spec})
        for other, fields, spec in pods
    ]
    return json.dumps({"items": items}, separators=(",", ":")).encode()


@settings(seeded, max_examples=500)
@given(st.lists(st.tuples(tricky, st.lists(tricky, max_size=2), tricky), max_size=3))
def test_cutting_managed_fields_out_of_a_page_changes_nothing_else(pods):
    def parsed(text):
        return json.loads(text, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if k != "managedFields"})

    assert parsed(without_managed_fields(pod_list(*pods))) == parsed(pod_list(*pods))


def test_ordinary_managed_fields_are_cut_unless_the_page_has_a_stopped_workload():
    fields = [{"manager": "kubelet", "fieldsV1": {'k:{"name":"main"}': {}}}]
    items = json.loads(without_managed_fields(pod_list(("kept", fields, []), ("kept", fields, {}))))["items"]
    assert [item["metadata"] for item in items] == [{"a": "kept"}] * 2
    stopped = pod_list(({"noleak.cluster/stopped": "{}"}, fields, {}))
    assert without_managed_fields(stopped) == stopped
