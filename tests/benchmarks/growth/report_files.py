"""report.json, the page and noleak.prom, from the results of the tasks."""

import json
from functools import partial

from ansible_collections.noleak.cluster.plugins.plugin_utils._report import metrics, page

from benchmarks.growth.case import Case, Work
from support.sample_fleet import NOW, entry, found, report_of


def _one_workload(size):
    return [entry(*(found(f"pod-{each}", workload="Job all") for each in range(size)))]


def _a_namespace_each(size):
    return [entry(*(found(f"pod-{each}", namespace=f"team-{each}", workload=f"Job {each}") for each in range(size)))]


def _a_cluster_each(size):
    return [entry(found(f"pod-{each}"), host=f"cluster-{each}") for each in range(size)]


def _build(make_entries, around, size):
    entries = make_entries(size)
    hosts = [each["host"] for each in entries]
    previous = metrics.render(report_of(*entries), "", now=NOW, inventory=hosts)

    def run():
        report = report_of(*entries)
        html = page.render(json.dumps(report, separators=(",", ":")))
        series = metrics.render(report, previous, now=NOW, inventory=hosts)
        return {"done": report["summary"]["done"], "page": "pod-0" in html, "metrics": hosts[-1] in series}

    return Work(run, {"done": size, "page": True, "metrics": True})


CASES = [
    Case("Report", "all three files", "one workload", partial(_build, _one_workload), weight=5),
    Case("Report", "all three files", "a namespace each", partial(_build, _a_namespace_each), weight=5),
    Case("Report", "all three files", "a cluster each", partial(_build, _a_cluster_each)),
]
