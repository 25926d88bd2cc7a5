"""A throw-away Prometheus: Debian's build, on loopback. It scrapes stand-ins, and is backfilled by remote write."""

import contextlib
import json
import re
import struct
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import urllib3

from lab import debian
from lab.base import Lab
from lab.cache import cached
from lab.daemons import Daemons
from lab.errors import LabError
from lab.gpu_exporter import Gpu
from lab.tsdb import Trace, varint, write_block

_LARGEST_WRITE = 4_000_000


def program() -> Path:
    tree = cached("prometheus", debian.host_suite(), lambda prefix: debian.unpack(["prometheus"], prefix))
    return tree / "usr/bin/prometheus"


class PrometheusLab(Lab):
    def __init__(
        self,
        scrape_configs: Sequence[dict] = (),
        options: Sequence[str] = (),
        stored: Iterable[tuple[dict, Trace]] = (),
    ):
        """It starts with the `stored` series on its disk, which is far faster than a backfill for a large fleet."""
        self._config, self._options, self._stored = {"scrape_configs": list(scrape_configs)}, options, stored
        # Each GPU that goes on being written, with the time of its last sample.
        self._live: list[list] = []
        self._lock = threading.Lock()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        command = [program(), "--config.file=prometheus.yml", "--storage.tsdb.path=data", *self._options]
        # The block in memory takes samples that are up to half of its length old.
        command += ["--storage.tsdb.min-block-duration=60d", "--storage.tsdb.max-block-duration=60d"]
        command += ["--web.enable-remote-write-receiver", "--web.listen-address=127.0.0.1:0"]
        daemons = Daemons()
        cleanup.callback(daemons.stop)
        (daemons.dir / "prometheus.yml").write_text(json.dumps(self._config))
        write_block(daemons.dir / "data", self._stored)
        daemons.start("prometheus", command)

        def address() -> re.Match[str] | None:
            log = (daemons.dir / "prometheus.log").read_text()
            return re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", log) if "Server is ready" in log else None

        daemons.wait_for(address, "Prometheus")
        self.url = f"http://{address()[1]}"
        stopping = threading.Event()
        writer = threading.Thread(target=self._keep_writing, args=(stopping,), daemon=True)
        writer.start()
        cleanup.callback(writer.join)
        cleanup.callback(stopping.set)

    def add(self, gpus: Iterable[Gpu], hours: float = 5) -> None:
        """Give the GPUs that many hours of samples, and go on writing new ones."""
        with self._lock:
            self._live += [[gpu, time.time() - hours * 3600] for gpu in gpus]
        self._catch_up()

    def switch(self, gpu: Gpu, load: dict) -> None:
        """From now on a GPU that was added has this load. Its first sample is written at once."""
        with self._lock:
            gpu.switch_to(load)
            (entry,) = (each for each in self._live if each[0] is gpu)
            now = max(time.time(), entry[1]) + 0.002
            self.write(_series_of(gpu, [*_ticks(gpu, entry[1], now - 0.002), now]))
            entry[1] = now
        time.sleep(0.003)

    def backfill(self, gpus: Iterable[Gpu], start: float, end: float) -> None:
        self.write(series for gpu in gpus for series in _series_of(gpu, _ticks(gpu, start, end)))

    def write(self, series: Iterable[tuple[dict, Iterable[tuple[float, float]]]]) -> None:
        """Each series is its labels with __name__, and its (time, value) in order."""
        request = bytearray()
        for labels, samples in series:
            pairs = (_field(1, name.encode()) + _field(2, value.encode()) for name, value in sorted(labels.items()))
            parts = [_field(1, pair) for pair in pairs]
            for moment, value in samples:
                head, tail = _around_value(moment)
                parts.append(head + struct.pack("<d", value) + tail)
            request += _field(1, b"".join(parts))
            if len(request) > _LARGEST_WRITE:
                self._send(request)
                request.clear()
        if request:
            self._send(request)

    def query(self, query: str, at: float | None = None) -> list[dict]:
        fields = {"query": query, **({} if at is None else {"time": str(at)})}
        reply = urllib3.request("GET", f"{self.url}/api/v1/query", fields=fields, retries=False, timeout=130).json()
        if reply["status"] != "success":
            raise LabError(f"Prometheus refused {query}: {reply['error']}")
        return reply["data"]["result"]

    def _keep_writing(self, stopping: threading.Event) -> None:
        while not stopping.wait(0.5):
            self._catch_up()

    def _catch_up(self) -> None:
        with self._lock:
            now = time.time()
            self.write(series for gpu, last in self._live for series in _series_of(gpu, _ticks(gpu, last, now)))
            for entry in self._live:
                entry[1] = max(entry[1], now)

    def _send(self, request: bytearray) -> None:
        # Snappy's format, as one literal: nothing is compressed.
        body = varint(len(request)) + b"\xfc" + struct.pack("<I", len(request) - 1) + request
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
        url = f"{self.url}/api/v1/write"
        reply = urllib3.request("POST", url, body=body, headers=headers, retries=False, timeout=130)
        if reply.status != 204:
            raise LabError(f"Prometheus refused samples: {reply.data.decode()}")


def _ticks(gpu: Gpu, after: float, until: float) -> list[float]:
    return [n * gpu.interval for n in range(int(after // gpu.interval) + 1, int(until // gpu.interval) + 1)]


def _series_of(gpu: Gpu, moments: Sequence[float]) -> list[tuple[dict, list[tuple[float, float]]]]:
    samples = defaultdict(list)
    for moment in moments:
        for name, value in gpu.values_at(moment).items():
            samples[name].append((moment, value))
    return [({"__name__": name, **gpu.labels}, own) for name, own in samples.items()]


@cache
def _around_value(moment: float) -> tuple[bytes, bytes]:
    """A Sample of Prometheus' prompb/types.proto, before and after the eight bytes of its value."""
    tail = b"\x10" + varint(round(moment * 1000))
    return bytes([0x12, 9 + len(tail), 0x09]), tail


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content
