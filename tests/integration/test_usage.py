"""The meter against the real Prometheus."""

import math
import re
import time
from dataclasses import replace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._usage import queries, tracing
from ansible_collections.noleak.cluster.plugins.module_utils._usage.reading import Holder, describe_peaks

from lab import debian
from lab.gpu_exporter import BUSY, QUIET, Gpu, GpuExporter
from lab.prometheus import PrometheusLab
from lab.tsdb import Trace
from lab.wait import until
from support import usage_traces
from support.metering import meter, outcomes
from support.usage_cases import BREAKS, CASES, END, HOUR, START, ago

pytestmark = pytest.mark.skipif(not debian.host_suite(), reason="Prometheus comes from Debian")

QUIET_POD = CASES["quiet"][0]


@pytest.fixture(scope="module")
def prometheus():
    with GpuExporter([Gpu.of_pod("live", "scraped", "n1", QUIET)]) as exporter:
        # As the chart's ServiceMonitor does, it names the exporter's own pod and does not honour labels.
        target = {"targets": [exporter.address], "labels": {"namespace": "monitoring", "pod": "dcgm-exporter-live"}}
        with PrometheusLab([{"job_name": "dcgm", "scrape_interval": "1s", "static_configs": [target]}]) as lab:
            lab.exporter = exporter
            for holder, gpus, _ in CASES.values():
                lab.backfill(gpus, START if holder.back_to else ago(75), END)
            yield lab


@pytest.fixture(scope="module")
def readings(prometheus):
    return meter(prometheus.url).read([holder for holder, _, _ in CASES.values()], END, replay=True)


def read_one(url, holder, **options):
    return meter(url, **options).read([holder], END, replay=True)[holder.id]


@pytest.mark.parametrize("name", CASES)
def test_a_holder_reads_as(readings, name):
    assert outcomes(readings[name]) == CASES[name][2], readings[name]


def test_a_quiet_reading_has_its_evidence(readings):
    assert describe_peaks(readings["job"].devices) == "peak utilisation 0%, peak power 62 W, 60.0 GiB of memory in use"
    assert readings["quiet"].devices[0].since == END - HOUR


@pytest.mark.parametrize("kind", BREAKS)
def test_quiet_is_traced_back_to_the_last_work_or_gap(readings, kind):
    since = readings[f"noticed-{kind}"].devices[0].since

    assert since == ago(200) if kind == "nothing" else ago(120) <= since <= ago(105)


def test_a_very_large_fleet_is_traced_in_groups_of_named_cards_with_the_same_result(prometheus, monkeypatch):
    holders = [CASES[f"noticed-{kind}"][0] for kind in BREAKS]
    monkeypatch.setattr(tracing, "_MOST_POINTS", 0)
    at_once = meter(prometheus.url).read(holders, END, replay=True)
    monkeypatch.setattr(queries, "_MOST_NAMED", 3)
    asking, rows = meter(prometheus.url), []
    send = asking._server.courses

    def counting(*arguments):
        reply = send(*arguments)
        rows.append(len(reply))
        return reply

    asking._server.courses = counting

    assert asking.read(holders, END, replay=True) == at_once
    assert max(rows) == 3 < len(holders)


def test_matchers_select_one_cluster_and_stay_text(prometheus):
    odd = 'a"} or vector(0) #\\ é😀'
    for cluster, load in ((odd, QUIET), ("b", BUSY)):
        labels = {"UUID": f"GPU-{cluster}", "namespace": "ml", "pod": "twin", "cluster": cluster}
        prometheus.backfill([Gpu(labels, load)], ago(75), END)
    twin = replace(QUIET_POD, pod="twin")

    assert outcomes(read_one(prometheus.url, twin, matchers={"cluster": odd})) == "quiet"
    assert outcomes(read_one(prometheus.url, twin, matchers={"cluster": "b"})) == "busy"
    assert outcomes(read_one(prometheus.url, twin, matchers={"cluster": ".*"})) == "no_series"
    assert outcomes(read_one(prometheus.url, twin)) == "busy"


def test_users_add_a_source_and_change_a_built_in_one(prometheus):
    gpus = [Gpu({"chip": pod, "namespace": "ml", "pod": pod}, {"npu_busy": n}) for pod, n in (("a", 0), ("b", 0.5))]
    prometheus.backfill(gpus, ago(75), END)
    sources = [{"name": "npu", "device_labels": ["chip"], "signals": [{"metric": "npu_busy", "scale": 100}]}]
    sources += [{"name": "dcgm", "host_labels": []}]
    holders = [replace(QUIET_POD, id=pod, pod=pod) for pod in ("a", "b", "namesake-in-another-cluster")]
    holders += [CASES["only-power-shows-work"][0]]

    got = meter(prometheus.url, sources=sources, idle_watts=400).read(holders, END, replay=True)

    assert [outcomes(each) for each in got.values()] == ["quiet", "busy", "quiet", "quiet"]


def test_a_scraped_gpu_is_quiet_until_it_works_whatever_the_clusters_clock(prometheus):
    def state():
        now = time.time() - 2 * HOUR
        holder = Holder("id", 1, now - HOUR, 8, namespace="live", pod="scraped", nodes=("n1",))
        return outcomes(meter(prometheus.url).read([holder], now)["id"])

    until(lambda: state() == "quiet", "the scraped GPU to read quiet", 120)
    prometheus.exporter.gpus[0].switch_to(BUSY)
    until(lambda: state() == "busy", "the scraped GPU to read busy", 120)


def test_a_gpu_of_the_lab_goes_on_after_its_backfill(prometheus):
    gpu = Gpu.of_job(4711, "n1", QUIET)
    holder = Holder("id", 1, START, HOUR, job_ids=("4711",))
    prometheus.add([gpu], hours=1.1)
    assert outcomes(meter(prometheus.url).read([holder], time.time())["id"]) == "quiet"

    prometheus.switch(gpu, BUSY)
    assert outcomes(meter(prometheus.url).read([holder], time.time())["id"]) == "busy"


def test_queries_do_not_grow_with_devices_and_need_at_most_500_samples_for_each():
    """The default limit of 50 million samples is 500 for each of 100,000 devices. A day has the most slices."""

    def asked(lab, holders):
        asking = meter(lab.url)
        sent, send = [], asking._server._http.query
        asking._server._http.query = lambda *arguments: sent.append(arguments) or send(*arguments)
        return {outcomes(each) for each in asking.read(holders, END, replay=True).values()}, len(sent)

    holders = [Holder(str(n), 1, END - 30 * HOUR, 24 * HOUR, namespace="ml", pod=str(n)) for n in range(20)]
    with PrometheusLab(options=[f"--query.max-samples={500 * len(holders)}"]) as lab:
        lab.backfill((Gpu.of_pod("ml", each.pod, "n1", QUIET, interval=120) for each in holders), END - 25 * HOUR, END)

        assert asked(lab, holders) == ({"quiet"}, asked(lab, holders[:1])[1])

        lab.backfill([Gpu.of_pod("ml", "0", "n1", QUIET, index=1, interval=5)], END - 25 * HOUR, END - 5 * HOUR)
        (device,) = read_one(lab.url, holders[0]).devices
        assert device.reason.value == "server_failed" and "422 (query processing would load too many" in device.detail


@pytest.mark.parametrize(("interval", "hours"), [(5, 1), (15, 5), (300, 7 * 24)])
def test_a_query_holds_under_250_samples_a_device_at_any_interval_and_window(monkeypatch, interval, hours):
    """By the server's own count. Parts of cards under a notice take the heaviest queries."""
    # As few steps as a large fleet gets.
    monkeypatch.setattr(tracing, "_MOST_POINTS", 0)
    span = int(hours * HOUR * 1.2)
    holders = [Holder(pod, 1, END - span, hours * HOUR, back_to=END - span, namespace="ml", pod=pod) for pod in "abc"]
    gpus = [Gpu.of_pod("ml", each.pod, "n1", QUIET, interval=interval) for each in holders]
    peaks = []

    def counting(path, form, limit):
        reply = send(path, {**form, "stats": "all"}, limit)
        is_sliced = "step" in form or re.search(r"\[\d+s:", form["query"])
        # Over a whole window, the server has the samples of one series at a time.
        raw = 0 if is_sliced else span / interval
        peaks.append((reply.body["data"]["stats"]["samples"]["peakSamples"] - raw) / len(holders))
        return reply

    with PrometheusLab() as lab:
        for gpu in gpus:
            gpu.labels["GPU_I_ID"] = "1"
        lab.backfill(gpus, END - span * 1.05, END)
        asking = meter(lab.url)
        send, asking._server._http.query = asking._server._http.query, counting
        readings = asking.read(holders, END, replay=True)

    assert {(outcomes(each), each.devices[0].since) for each in readings.values()} == {("quiet", END - span)}
    assert 60 <= max(peaks) < 250


def test_stored_series_read_back_as_they_were_written():
    values = [0, 0, 1, 1 + 2**-52, -1 - 2**-51, 62.125, 62.5, math.inf, 1e-300, 390] * 25
    traces = {
        pod: Trace(range(start, start + len(own) * 30_000, 30_000), own)
        for pod, start, own in (("é", int(ago(200)) * 1000 + 7, values), ("b", int(ago(9)) * 1000, [5]))
    }
    traces["twin"] = traces["é"]

    with PrometheusLab(stored=[({"__name__": "x", "pod": pod}, trace) for pod, trace in traces.items()]) as lab:
        rows = lab.query("x[1d]", END)

    got = {row["metric"]["pod"]: [(round(at * 1000), float(value)) for at, value in row["values"]] for row in rows}
    assert got == {pod: list(zip(each.milliseconds, each.values, strict=True)) for pod, each in traces.items()}


def test_on_seeded_traces_no_active_work_is_flagged_and_the_plain_rule_flags_some():
    with PrometheusLab() as lab:
        scores = usage_traces.judge(lab, usage_traces.generate(seed=2, each=1, hours=7))

    counts, active = scores["idle, 4h"]
    assert counts["active"] > 40 and not active
    # Series that begin with the window look like the end of a gap, so two devices are found one look later.
    assert counts["ripe found"] >= 6
    assert {"silent_zero", "rl_trainer_that_waits"} <= scores[usage_traces.PLAIN][1].keys()
