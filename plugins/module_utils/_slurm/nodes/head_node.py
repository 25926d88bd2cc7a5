"""Recognises the instances that run Slurm itself, without asking a metadata service."""

from __future__ import annotations

import contextlib
import re
import socket
from collections.abc import Mapping
from pathlib import Path

from ..._clouds.addresses import aliases_of, as_ip_address
from ..._clouds.source import Instance

_OWN_ID_FILES = ("/sys/devices/virtual/dmi/id/board_asset_tag", "/var/lib/cloud/data/instance-id")
_SERVICE_HOSTS = ("SlurmctldHost", "SlurmctldAddr", "AccountingStorageHost", "AccountingStorageBackupHost")


def head_node_names(config: Mapping[str, str]) -> frozenset[str]:
    """This machine, every controller, and the accounting hosts."""
    hosts = " ".join(value for name, value in config.items() if name.partition("[")[0] in _SERVICE_HOSTS)
    names = [socket.gethostname(), *re.findall(r"[^\s()]+", hosts.replace("(null)", ""))]
    for path in _OWN_ID_FILES:
        with contextlib.suppress(OSError, ValueError):
            names.append(Path(path).read_text().strip())
    return aliases_of(*names)


def is_head_node(instance: Instance, names: frozenset[str]) -> bool:
    return (
        instance.is_head_node or not names.isdisjoint(instance.aliases) or any(map(_is_own_address, instance.aliases))
    )


def _is_own_address(text: str) -> bool:
    """Only an address of this machine can be bound. Nothing is sent."""
    address = as_ip_address(text)
    if address is None or address.is_loopback:
        return False
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind((text, 0))
    except OSError:
        return False
    return True
