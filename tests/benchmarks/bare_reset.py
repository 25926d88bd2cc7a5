"""The least that resets stale addresses: read the nodes, update them in one call, and read them back."""

import json
import subprocess
import sys


def stale_nodes(read: list[str]) -> list[str]:
    nodes = json.loads(subprocess.run(read, capture_output=True, check=True).stdout)["nodes"]
    return [node["name"] for node in nodes if node["address"] != node["name"] and node["name"].startswith("cloud-")]


if __name__ == "__main__":
    names = ",".join(stale_nodes(sys.argv[1:]))
    fields = [f"{field}={names}" for field in ("NodeName", "NodeAddr", "NodeHostName")]
    subprocess.run(["scontrol", "update", *fields], check=True)
    sys.exit(bool(stale_nodes(sys.argv[1:])))
