"""The least that a Python client can do: page through all pods, parse them, and print their number."""

import json
import os
import sys

import urllib3

PAGE_SIZE = 500


def count_pods(server: str, ca_file: str, token: str) -> int:
    pool = urllib3.connection_from_url(server, ca_certs=ca_file, headers={"Authorization": f"Bearer {token}"})
    count, query = 0, {"limit": PAGE_SIZE}
    while True:
        page = json.loads(pool.request("GET", "/api/v1/pods", fields=query, timeout=60).data)
        count += len(page["items"])
        query["continue"] = page["metadata"].get("continue")
        del page  # Or two pages would be in memory while the next is parsed.
        if not query["continue"]:
            return count


if __name__ == "__main__":
    print(count_pods(*sys.argv[1:], os.environ["LAB_TOKEN"]))
