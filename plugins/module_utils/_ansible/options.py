"""The options that several modules or a playbook's variables share. Most groups have a doc fragment of their name."""

from __future__ import annotations

from typing import Any

from .._core.marks import GANG_LABEL, LEADER_PATTERN

Spec = dict[str, dict[str, Any]]


def names() -> dict[str, Any]:
    return {"type": "list", "elements": "str"}


TASK: Spec = {
    "timeout": {"type": "raw", "default": "10m"},
    "max_findings": {"type": "int", "default": 500},
}

GUARDS: Spec = {
    "min_age": {"type": "raw", "default": "5m"},
    "notice": {"type": "raw"},
    "reap": {**names(), "default": []},
    "skip": {**names(), "default": []},
    "max_owners": {"type": "int", "default": 100},
    "max_fleet_percent": {"type": "float", "default": 25},
}

POLICIES: Spec = {"policies": {"type": "raw"}}

APPROVAL: Spec = {"plan": {"type": "raw"}}

SCOPE: Spec = {
    "namespaces": names(),
    "exclude_namespaces": names(),
    "cluster_name": {"type": "str"},
    "assume_alive": {**names(), "default": []},
}

KUBERNETES: Spec = {
    "kubeconfig": {"type": "raw", "no_log": True},
    "context": {"type": "str"},
    "in_cluster": {"type": "bool", "default": False},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "proxy": {"type": "str"},
    "no_proxy": {"type": "str"},
    "proxy_headers": {
        "type": "dict",
        "options": {
            "proxy_basic_auth": {"type": "str", "no_log": True},
            "basic_auth": {"type": "str", "no_log": True},
            "user_agent": {"type": "str"},
        },
    },
    "persist_config": {"type": "bool"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": names(),
    "request_timeout": {"type": "raw", "default": "60s"},
    "concurrency": {"type": "int", "default": 16},
    "accelerator_resources": {**names(), "default": []},
}


SLURM: Spec = {
    "slurm_bin_dir": {"type": "path"},
    "slurm_conf": {"type": "path"},
    "command_timeout": {"type": "raw", "default": "60s"},
    "partitions": names(),
}

LEDGER: Spec = {"ledger_dir": {"type": "path"}}

RESUMING: Spec = {
    "resume_reasons": {"type": "list", "elements": "raw", "default": []},
    "max_resumes": {"type": "int", "default": 3},
    "resume_dir": {"type": "path"},
}

NOTICE_DIR: Spec = {"notice_dir": {"type": "path"}}
HISTORY: Spec = {"history_dir": {"type": "path"}, "history_retention": {"type": "raw", "default": "30d"}}

OWNERS: Spec = {
    "live_runs": {"type": "dict", "default": {}},
    "heartbeat_ttl": {"type": "raw", "default": "10m"},
    "workspace_roots": {"type": "list", "elements": "path", "default": []},
    "jenkins": {
        "type": "dict",
        "options": {
            "url": {"type": "str", "required": True},
            "username": {"type": "str"},
            "api_token": {"type": "str", "no_log": True},
            "ca_cert": {"type": "path"},
            "agent_pattern": {"type": "str"},
            "url_in_pods": {"type": "str"},
        },
    },
    "gitlab": {
        "type": "dict",
        "options": {
            "url": {"type": "str", "required": True},
            "token": {"type": "str", "required": True, "no_log": True},
            "ca_cert": {"type": "path"},
        },
    },
    "airflow": {
        "type": "dict",
        "options": {
            "url": {"type": "str", "required": True},
            "namespaces": {**names(), "required": True},
            "username": {"type": "str"},
            "password": {"type": "str", "no_log": True},
            "token": {"type": "str", "no_log": True},
            "ca_cert": {"type": "path"},
        },
    },
}

NOTIFY: Spec = {
    "notify": {
        "type": "dict",
        "options": {
            "webhook_url": {"type": "str", "no_log": True},
            "webhook_token": {"type": "str", "no_log": True},
            "webhook_ca_cert": {"type": "path"},
            "alertmanager_url": {"type": "str", "no_log": True},
            "alertmanager_token": {"type": "str", "no_log": True},
            "alertmanager_username": {"type": "str"},
            "alertmanager_password": {"type": "str", "no_log": True},
            "alertmanager_ca_cert": {"type": "path"},
        },
    },
}

_SIGNAL: Spec = {
    "metric": {"type": "str", "required": True},
    "role": {
        "type": "str",
        "choices": ["utilisation", "work", "activity", "power", "memory", "energy"],
        "default": "utilisation",
    },
    "scale": {"type": "float", "default": 1},
    "quiet": {"type": "float", "default": 0},
    "covers_parts": {"type": "bool", "default": True},
}

USAGE: Spec = {
    "usage": {
        "type": "dict",
        "options": {
            "prometheus_url": {"type": "str", "required": True},
            "idle_for": {"type": "raw", "default": "4h"},
            "token": {"type": "str", "no_log": True},
            "username": {"type": "str"},
            "password": {"type": "str", "no_log": True},
            "ca_cert": {"type": "path"},
            "headers": {"type": "dict"},
            "matchers": {"type": "dict"},
            "idle_watts": {"type": "float"},
            "max_idle_percent": {"type": "float", "default": 90},
            "sources": {
                "type": "list",
                "elements": "dict",
                "options": {
                    "name": {"type": "str", "required": True},
                    "signals": {"type": "list", "elements": "dict", "options": _SIGNAL},
                    **{f"{of}_labels": names() for of in ("device", "part", "namespace", "pod", "job", "host")},
                },
            },
        },
    },
}

CONTACTS: Spec = {"contact_keys": {**names(), "no_log": False}}

FENCING: Spec = {"fenced_nodes": {**names(), "default": []}}

KINDS: Spec = {
    "workload_kinds": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "kind": {"type": "str", "required": True},
            **{name: {"type": "str"} for name in ("ended", "ended_at", "state", "keeps_workers", "keeps_workers_for")},
            "runs": names(),
            "suspend": {"type": "dict"},
            "can_suspend": {"type": "str"},
            "launcher": {"type": "bool"},
            "borrows": {
                "type": "dict",
                "options": {name: {"type": "str", "required": True} for name in ("kind", "name")},
            },
        },
    },
}

WORKLOADS: Spec = {
    "gang_label": {"type": "str", "default": GANG_LABEL},
    "leader": {"type": "str", "default": LEADER_PATTERN},
    **KINDS,
}
