"""Every rule of every module: one `reap` or `skip` may be given to them all."""

from __future__ import annotations

from .._kube.rules.catalog import GANG_RULES, SWEEP_RULES
from .._slurm.jobs.catalog import JOB_RULES
from .._slurm.nodes.catalog import CLEAN_RULES

ALL_RULES = (*SWEEP_RULES, *GANG_RULES, *CLEAN_RULES, *JOB_RULES)
