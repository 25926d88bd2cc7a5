"""Slurm's nodes and jobs in memory: snapshots for the rules, and a stand-in for Slurm's commands for the executor."""

import json
from dataclasses import replace

from ansible_collections.noleak.cluster.plugins.module_utils._clouds.addresses import aliases_of
from ansible_collections.noleak.cluster.plugins.module_utils._clouds.source import Instance
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.planner import make_plan
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.process import Finished
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import parse_owner
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client.commands import Slurm
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client.listings import parse_job, parse_node
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.hostlist import expand
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.catalog import FINALIZING_RULES, JOB_RULES
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.ledger import Record
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.view import JobsView
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import RULES_BY_STATE
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.settings import Settings
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.view import NodesView

NOW = 1_000_000
LONG_AGO, JUST_NOW = NOW - 36_000, NOW - 10
SETTINGS = Settings("clean", None, None, "normal", clear_drain=False, min_age=300, boot_time=3600)
# What the owner systems are told, unless a test says otherwise.
OWNER_OPTIONS = {"target": "slurm", "owner": None, "heartbeat_ttl": "10m", "live_runs": {"ci": ["live"]}}


def node_json(name, state, address=None, **fields):
    """`state` is written as scontrol shows it, such as IDLE+CLOUD. Other fields are named as in Slurm's JSON."""
    usual = {"hostname": name, "partitions": ["main"], "last_busy": LONG_AGO, "reason_changed_at": LONG_AGO}
    return {"name": name, "state": state.split("+"), "address": address or name, **usual, **fields}


def job_json(job_id, owner=None, state="RUNNING", words="", **fields):
    comment = f"noleak-owner={owner} {words}" if owner else words
    usual = {"user_id": 1000, "submit_time": LONG_AGO, "name": "train", "partition": "main", "comment": comment}
    return {"job_id": job_id, "job_state": state.split("+"), **usual, **fields}


def node(*arguments, **fields):
    return parse_node(node_json(*arguments, **fields))


def job(*arguments, **fields):
    return parse_job(job_json(*arguments, **fields))


def instance(name, *addresses, launched=LONG_AGO, **fields):
    return Instance(name, aliases_of(name, *addresses), launched, **fields)


def record(name, owner, *workspaces, **fields):
    usual = Record(name, 1000, LONG_AGO, b"", parse_owner(owner), name, None, None, workspaces, None)
    return usual._replace(**fields)


def nodes_view(*nodes, settings=None, **fields):
    """`settings` has those that differ from SETTINGS. The jobs and the cloud have been read, unless a field says no."""
    usual = {"jobs": [], "backed_elsewhere": set(), "nodes": {each.name: each for each in nodes}}
    return NodesView(replace(SETTINGS, **settings or {}), NOW, **{**usual, **fields})


def jobs_view(*jobs, statuses, **fields):
    """`statuses` is by owner reference."""
    queued = [each for each in jobs if not each.has_left]
    known = {parse_owner(owner): status for owner, status in statuses.items()}
    return JobsView(NOW, **{"heartbeat_ttl": 600, "name": "lab", "jobs": queued, "statuses": known, **fields})


def planned(view, **policy):
    """The plan's rows, by id. A node's is its name, or such as gpu-1/service."""
    if isinstance(view, NodesView):
        rows = make_plan(view, RULES_BY_STATE[view.settings.state], Policy(**policy)).rows
        return {row.subject.id.removeprefix("node/"): row for row in rows}
    rules = FINALIZING_RULES if view.is_finalizing else JOB_RULES
    return {row.subject.id: row for row in make_plan(view, rules, Policy(**policy)).rows}


def outcomes(view, **policy):
    return {name: f"{row.rule} {row.outcome.value}" for name, row in planned(view, **policy).items()}


_NODE_ROW = "NodeName={name} CPUTot=2 NodeAddr={address} NodeHostName={hostname} Port=6818\n"


def _job_row(entry):
    job = parse_job(entry)
    state = next((flag for flag in ("COMPLETING", "STAGE_OUT") if flag in job.state), min(job.state))
    return f"{job.id} {job.array_id or job.id} {job.het_id or 'N/A'} {state}\n"


class SlurmInMemory(Slurm):
    """Answers the commands from lists of `node_json` and `job_json`, and applies resets and cancels to them."""

    def __init__(self, nodes=(), jobs=(), release="24.11.0"):
        self.deadline = Deadline(20)
        self.nodes, self.jobs, self.release = list(nodes), list(jobs), release
        self.calls = []
        # Called with each command's words. The command fails with the text that it returns, if any.
        self.refusal = lambda words: None

    @property
    def changes(self):
        return [call for call in self.calls if call.startswith(("scancel", "scontrol update"))]

    def run(self, program, *arguments):
        self.calls.append(" ".join([program, *arguments]))
        if refusal := self.refusal([program, *arguments]):
            return Finished(1, b"", refusal)
        output = ""
        if program == "scancel":
            self.jobs = [each for each in self.jobs if str(each["job_id"]) not in arguments]
        elif arguments[0] == "update":
            names = expand(arguments[1].removeprefix("NodeName="), "")
            for each in self.nodes if arguments[2].startswith("NodeAddr=") else ():
                if each["name"] in names:
                    each.update(address=each["name"], hostname=each["name"])
        elif "--json" in arguments:
            output = json.dumps({"nodes": self.nodes, "jobs": self.jobs})
        elif program == "squeue" and "--states=all" in arguments:
            output = "".join(map(_job_row, self.jobs))
        elif arguments[-3:] == ("--oneliner", "show", "nodes"):
            output = "".join(map(_NODE_ROW.format_map, self.nodes))
        elif "--steps" not in arguments:
            output = f"SLURM_VERSION = {self.release}"
        return Finished(0, output.encode(), "")
