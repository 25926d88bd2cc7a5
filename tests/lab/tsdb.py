"""Writes a block of Prometheus' storage directly, after tsdb/docs/format/ in its source.

Series with the same trace point to the same chunks, so the cost grows with the series and not with their samples.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Label = tuple[str, str]

# As in the blocks that Prometheus writes itself.
_SAMPLES_PER_CHUNK = 120
_BLOCK_ID = "1".zfill(26)
_INDEX_HEADER, _CHUNKS_HEADER, _XOR_ENCODING = b"\xba\xaa\xd7\x00\x02", b"\x85\xbd\x40\xdd\x01\0\0\0", b"\x01"
# A series is known by its place in the index, divided by this.
_SERIES_ALIGNMENT = 16
_ALL_SERIES = ("", "")


@dataclass(frozen=True, eq=False)
class Trace:
    milliseconds: range
    values: Sequence[float]


def write_block(folder: Path, series: Iterable[tuple[Mapping[str, str], Trace]]) -> None:
    """Each series is its labels with __name__, and its trace."""
    # One copy of each label keeps a million series small.
    known: dict[Label, Label] = {}
    rows = [([known.setdefault(each, each) for each in sorted(labels.items())], trace) for labels, trace in series]
    if not rows:
        return
    rows.sort(key=lambda row: row[0])
    chunks = bytearray(_CHUNKS_HEADER)
    places = {trace: _add_chunks(chunks, trace) for trace in dict.fromkeys(trace for _labels, trace in rows)}
    start, end = min(each.milliseconds[0] for each in places), max(each.milliseconds[-1] for each in places)
    block = folder / _BLOCK_ID
    (block / "chunks").mkdir(parents=True)
    (block / "chunks/000001").write_bytes(chunks)
    (block / "index").write_bytes(_index(known, ((labels, places[trace]) for labels, trace in rows)))
    (block / "meta.json").write_text(
        json.dumps({"version": 1, "ulid": _BLOCK_ID, "minTime": start, "maxTime": end + 1})
    )


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def _add_chunks(file: bytearray, trace: Trace) -> bytes:
    """Returns the list of the new chunks, as a series in the index has it."""
    samples = list(zip(trace.milliseconds, trace.values, strict=True))
    entries, last_end, last_place = [], 0, 0
    for first in range(0, len(samples), _SAMPLES_PER_CHUNK):
        own = samples[first : first + _SAMPLES_PER_CHUNK]
        start, end, place, data = own[0][0], own[-1][0], len(file), _chunk(own)
        file += varint(len(data)) + _with_checksum(_XOR_ENCODING + data)
        # A number that could be negative is stored doubled.
        when, where = (start - last_end, 2 * (place - last_place)) if entries else (2 * start, place)
        entries.append(varint(when) + varint(end - start) + varint(where))
        last_end, last_place = end, place
    return varint(len(entries)) + b"".join(entries)


def _chunk(samples: Sequence[tuple[int, float]]) -> bytes:
    """The samples are evenly spaced, so from the third on a time is one zero bit."""
    values = [int.from_bytes(struct.pack(">d", value)) for _moment, value in samples]
    bits = f"{len(samples):016b}{_bits(varint(2 * samples[0][0]))}{values[0]:064b}"
    leading = trailing = 64
    for n in range(1, len(samples)):
        bits += _bits(varint(samples[1][0] - samples[0][0])) if n == 1 else "0"
        change = f"{values[n] ^ values[n - 1]:064b}"
        if "1" not in change:
            bits += "0"
            continue
        if "1" in change[:leading] + change[64 - trailing :]:
            leading, trailing = min(change.index("1"), 31), 63 - change.rindex("1")
            bits += f"11{leading:05b}{(64 - leading - trailing) % 64:06b}"
        else:
            bits += "10"
        bits += change[leading : 64 - trailing]
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _bits(data: bytes) -> str:
    return "".join(f"{byte:08b}" for byte in data)


def _index(labels: Iterable[Label], series: Iterable[tuple[list[Label], bytes]]) -> bytearray:
    """The series are in the order of their labels, each with the list of its chunks."""
    symbols = {text: varint(n) for n, text in enumerate(sorted({text for label in labels for text in label}))}
    encoded = {label: symbols[label[0]] + symbols[label[1]] for label in labels}
    file = bytearray(_INDEX_HEADER) + _table(len(symbols), b"".join(map(_text, symbols)))

    start_of_series, postings = len(file), defaultdict(bytearray)
    for own, chunks in series:
        file += bytes(-len(file) % _SERIES_ALIGNMENT)
        reference = struct.pack(">I", len(file) // _SERIES_ALIGNMENT)
        for label in (_ALL_SERIES, *own):
            postings[label] += reference
        entry = varint(len(own)) + b"".join(map(encoded.get, own)) + chunks
        file += varint(len(entry)) + _with_checksum(entry)

    file += bytes(-len(file) % 4)
    start_of_postings, places = len(file), []
    for (name, value), references in sorted(postings.items()):
        places.append(b"\x02" + _text(name) + _text(value) + varint(len(file)))
        file += _table(len(references) // 4, references)
    # The two sections of label indices are no longer read.
    contents = struct.pack(">6Q", len(_INDEX_HEADER), start_of_series, 0, 0, start_of_postings, len(file))
    return file + _table(len(places), b"".join(places)) + _with_checksum(contents)


def _text(text: str) -> bytes:
    return varint(len(text.encode())) + text.encode()


def _table(entries: int, content: bytes) -> bytes:
    return struct.pack(">I", 4 + len(content)) + _with_checksum(struct.pack(">I", entries) + content)


def _remainder_of(byte: int) -> int:
    for _bit in range(8):
        byte = byte >> 1 ^ (0x82F63B78 if byte & 1 else 0)
    return byte


_REMAINDERS = [_remainder_of(byte) for byte in range(256)]


def _with_checksum(data: bytes) -> bytes:
    """CRC-32C, which the standard library lacks."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _REMAINDERS[crc & 255 ^ byte] ^ crc >> 8
    return data + struct.pack(">I", crc ^ 0xFFFFFFFF)
