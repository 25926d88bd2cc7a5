"""The least that cancels the marked jobs: read the queue, cancel, and read it again."""

import json
import subprocess
import sys


def marked_jobs() -> list[str]:
    jobs = json.loads(subprocess.check_output(["squeue", "--json"]))["jobs"]
    return [str(job["job_id"]) for job in jobs if sys.argv[1] in job["comment"] and "PENDING" in job["job_state"]]


subprocess.run(["scancel", *marked_jobs()], check=True)
sys.exit(len(marked_jobs()))
