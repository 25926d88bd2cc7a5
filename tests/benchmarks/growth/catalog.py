"""Every case, and the rules that lack one."""

from ansible_collections.noleak.cluster.plugins.module_utils._kube.rules import catalog as kube
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs import catalog as jobs
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes import catalog as nodes

from benchmarks.growth import kube_features, kube_rules, report_files, slurm_jobs, slurm_nodes

CASES = [case for each in (kube_rules, kube_features, slurm_jobs, slurm_nodes, report_files) for case in each.CASES]

_RULES = {
    "Kubernetes": (kube.SWEEP_RULES, kube.GANG_RULES, kube.NAMED_GANG_RULES, kube.FINALIZING_RULES),
    "Slurm": (jobs.JOB_RULES, jobs.FINALIZING_RULES, *nodes.RULES_BY_STATE.values()),
}


def rules_without_a_case() -> list[str]:
    wanted = {(system, rule.name) for system, lists in _RULES.items() for rules in lists for rule in rules}
    return sorted(": ".join(each) for each in wanted - {(case.system, case.subject) for case in CASES})
