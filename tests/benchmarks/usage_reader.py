"""Reads the made-up fleet with the product's meter, and prints its queries and the devices' states as JSON."""

import gc
import json
import re
import sys
import time
from pathlib import Path

from ansible_collections.noleak.cluster.plugins.module_utils._usage.reading import Holder

from benchmarks import gpu_fleet
from support.metering import meter


def main(url: str, devices: str, end: str, window: str) -> None:
    # As every module does.
    gc.set_threshold(200_000, 50, 50)
    holders = [
        Holder(pod.name, gpu_fleet.GPUS_PER_POD, 1e9, int(window), None, pod.namespace, pod.name, nodes=(pod.node,))
        for pod in gpu_fleet.pods(int(devices))
    ]
    asking = meter(url, timeout=7200)
    sent, seconds, send = [], [], asking._server._http.query

    def recording(path, form, limit):
        sent.append((path, form))
        start = time.perf_counter()
        reply = send(path, form, limit)
        seconds.append(time.perf_counter() - start)
        return reply

    asking._server._http.query = recording
    states = {
        pod: [each.detail if each.reason else each.state.value for each in reading.devices]
        for pod, reading in asking.read(holders, float(end), replay=True).items()
    }
    peak = int(re.search(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024
    print(json.dumps({"states": states, "queries": sent, "slowest": max(seconds, default=0), "peak_bytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
