"""Connects a task to its cluster, by kubernetes.core's options and K8S_AUTH_* variables."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._core.errors import InputError
from .._core.executor import converge
from .._core.packages import require_installed
from .._core.plan import Plan
from .._core.text import quoted
from .._idle.assessor import Assessor
from .._kube.client.credentials import Credentials
from .._kube.client.transport import Transport
from .._kube.cluster import Cluster
from .._kube.model.settings import Settings
from .._kube.rule import Rule
from .._owners.judge import Judge
from .approval import approval_warnings, with_approval
from .history import close_history, open_history, recording
from .option_checks import time_limit, within
from .options import KUBERNETES
from .oversight import parse_oversight
from .policy import parse_policy
from .secrets import is_kubeconfig, misplaced_kubeconfig
from .task import Task

_CHOOSE_THE_CLUSTER = ("kubeconfig", "context", "host")
_IDENTIFY = ("api_key", "username", "password", "client_cert", "client_key", "ca_cert", "validate_certs")
_OTHERS = ("proxy", "no_proxy", "persist_config", "impersonate_user", "impersonate_groups")
_BOOLEANS = {**dict.fromkeys(("1", "true", "yes", "on"), True), **dict.fromkeys(("0", "false", "no", "off"), False)}


def sweep_cluster(
    task: Task,
    rules: Sequence[Rule],
    settings: Settings,
    *,
    wait: bool = True,
    judge: Judge | None = None,
    assessor: Assessor | None = None,
) -> Plan:
    policy = parse_policy(task.options, rules)
    enabled, settings = policy.enabled(rules), replace(settings, gives_notices=policy.gives_notices)
    transport = connect(task)
    cluster = Cluster(transport, settings, enabled, task.deadline, policy.concurrency, judge=judge, assessor=assessor)
    policy = with_approval(policy, task.options, lambda: task.extra)
    oversight = parse_oversight(task, lambda: task.extra.get("cluster", ""))
    history = open_history(task, lambda: transport.server)
    oversight = recording(oversight, history, cluster.archive())
    plan = converge(cluster, enabled, policy, task.deadline, check_mode=task.check_mode, wait=wait, oversight=oversight)
    close_history(task, history, plan)
    # First, because only the first few warnings are shown.
    plan.warnings[:0] = cluster.warnings()
    if (policy.policies.entries or settings.scope.globs or task.options.get("exclude_namespaces")) and (
        known := cluster.namespaces()
    ):
        plan.warnings[:0] = [
            *settings.scope.about_unmatched([site.name for site in known]),
            *policy.policies.about_namespaces(known, are_all=settings.scope.namespaces is None),
        ]
    plan.warnings += settings.scope.warnings(row.subject.namespace for row in plan.rows)
    plan.warnings += approval_warnings(policy, plan, enabled)
    return plan


def cluster_of(task: Task) -> str:
    """What the history knows the task's cluster by."""
    return connect(task).server


def connect(task: Task) -> Transport:
    options = with_environment(task.options, os.environ)
    options["request_timeout"] = time_limit(options, "request_timeout")
    within(options, "concurrency", 1, 128)
    require_installed("kubernetes")
    credentials = Credentials(options, task.deadline, task.module.tmpdir)
    task.extra["server"] = credentials.server
    task.extra["cluster"] = options.get("cluster_name") or credentials.context_name or credentials.server
    if not credentials.verifies_server:
        task.module.warn(f"The certificate of {credentials.server} is not checked; set ca_cert and validate_certs.")
    return Transport(credentials, task.deadline, options["request_timeout"])


def with_environment(given: Mapping[str, Any], environment: Mapping[str, str]) -> dict[str, Any]:
    options = dict(given)
    for name in (*_CHOOSE_THE_CLUSTER, "api_key"):
        value = options.get(name)
        if value is not None and not (value.strip() if isinstance(value, str) else value):
            raise InputError(f"{name} is blank, which would select some other cluster or user; set it or leave it out.")
    if options.get("in_cluster") and any(options.get(name) for name in _CHOOSE_THE_CLUSTER):
        raise InputError("in_cluster is true, and kubeconfig, context or host is set too; choose one way to connect.")

    # One AWX credential in the environment must not redirect every cluster of an inventory to its own server.
    names_its_cluster = any(options.get(name) for name in ("kubeconfig", "context", "in_cluster"))
    ambient = ("kubeconfig", "context") if names_its_cluster else (*_CHOOSE_THE_CLUSTER, *_IDENTIFY)
    for name in (*ambient, *_OTHERS):
        if options.get(name) is None:
            options[name] = _from_environment(name, environment)
    options["proxy_headers"] = options.get("proxy_headers") or {
        name: environment.get(f"K8S_AUTH_PROXY_HEADERS_{name.upper()}")
        for name in KUBERNETES["proxy_headers"]["options"]
    }
    return options


def _from_environment(name: str, environment: Mapping[str, str]) -> Any:
    spec = KUBERNETES[name]
    for variable in (f"K8S_AUTH_{spelling.upper()}" for spelling in (name, *spec.get("aliases", ()))):
        value = environment.get(variable, "").strip()
        if not value and variable in environment and name in _CHOOSE_THE_CLUSTER:
            raise InputError(f"{variable} is blank, which would select some other cluster; set it or unset it.")
        if not value:
            continue
        if name != "kubeconfig" and is_kubeconfig(value):
            raise misplaced_kubeconfig(variable)
        if spec["type"] == "list":
            return [item.strip() for item in value.split(",")]
        if spec["type"] == "bool" and value.lower() not in _BOOLEANS:
            raise InputError(f"{variable} is {quoted(value)}; set it to true or false.")
        return _BOOLEANS[value.lower()] if spec["type"] == "bool" else value
    return None
