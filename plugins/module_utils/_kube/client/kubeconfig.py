"""Finds the context, cluster and user in kubeconfig files, by kubectl's rules."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from ..._core.files import read_file
from ..._core.packages import require
from ..._core.paths import are_plain_paths, is_plain_path
from ..._core.text import choices_hint, quoted
from .documents import Malformed, parse
from .kubeconfig_fields import check_types

_SECTIONS = {"contexts": "context", "clusters": "cluster", "users": "user"}
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass
class Context:
    name: str
    cluster: dict[str, Any]
    user: dict[str, Any]
    # Writes `user`'s refreshed auth-provider tokens back to the file that they came from.
    save: Callable[[], None]
    # As the file has it. Whoever uses it checks it.
    namespace: object = None


@dataclass
class _Source:
    label: str
    path: str | None
    content: dict[str, Any]

    def entries(self, section: str) -> dict[str, dict[str, Any]]:
        try:
            return {str(e["name"]): dict(e.get(_SECTIONS[section]) or {}) for e in self.content.get(section) or []}
        except (TypeError, KeyError, AttributeError, ValueError):
            raise InputError(f"{self.label} has a malformed list of {section}; check it with kubectl.") from None


def load_context(kubeconfig: object, context: str | None) -> Context:
    """The first file that sets a value wins. The kubernetes package takes the last file's current context."""
    sources = _sources(kubeconfig)
    where = " and ".join(source.label for source in sources)
    merged: dict[str, dict[str, tuple[_Source, dict[str, Any]]]] = {section: {} for section in _SECTIONS}
    for source in sources:
        for section in _SECTIONS:
            for entry_name, entry in source.entries(section).items():
                merged[section].setdefault(entry_name, (source, entry))

    name = context or next((str(s.content["current-context"]) for s in sources if s.content.get("current-context")), "")
    if not merged["contexts"]:
        raise InputError(f"There is no context in {where}; point kubeconfig at the file that kubectl uses.")
    if not name:
        raise InputError(
            f"There is no current context in {where}; set context, and {choices_hint('', merged['contexts'])}"
        )
    if name not in merged["contexts"]:
        raise InputError(f"There is no context {quoted(name)} in {where}; {choices_hint(name, merged['contexts'])}")
    chosen = merged["contexts"][name][1]

    def named(section: str) -> tuple[_Source, dict[str, Any]]:
        wanted = str(chosen.get(_SECTIONS[section]) or "")
        if wanted not in merged[section]:
            raise InputError(
                f"Context {quoted(name)} names the {_SECTIONS[section]} {quoted(wanted)}, which is not in {where}; "
                "add it, or choose another context."
            )
        source, entry = merged[section][wanted]
        check_types(entry, f"the {_SECTIONS[section]} {quoted(wanted)} in {source.label}")
        return source, _with_absolute_paths(entry, source)

    user_source, user = named("users") if chosen.get("user") else (sources[0], {})
    return Context(
        name,
        named("clusters")[1],
        user,
        lambda: _save_tokens(user_source, chosen.get("user"), user),
        chosen.get("namespace"),
    )


def _sources(kubeconfig: object) -> list[_Source]:
    if isinstance(kubeconfig, Mapping):
        return [_Source("the inline kubeconfig", None, dict(kubeconfig))]
    if kubeconfig is not None and (not isinstance(kubeconfig, str) or "\n" in kubeconfig or "{" in kubeconfig):
        raise InputError("kubeconfig must be a path or a dictionary; pass a file's text through the from_yaml filter.")
    listed = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [os.path.abspath(os.path.expanduser(path)) for path in listed.split(os.pathsep) if path]
    existing = [path for path in paths if os.path.exists(path)]
    if not existing and not are_plain_paths(listed):
        raise InputError(
            f"{'kubeconfig (or K8S_AUTH_KUBECONFIG)' if kubeconfig else 'KUBECONFIG'} is not the path of a file. Its "
            "value is not shown, because it may hold credentials. Give a path, or give the kubeconfig option a "
            "dictionary; the filters b64decode and from_yaml make one from base64."
        )
    if not existing:
        raise InputError(
            f"There is no kubeconfig at {' or '.join(paths) or quoted(listed)}; set KUBECONFIG or the kubeconfig "
            "option, give host and api_key, or set in_cluster to true inside a pod."
        )
    return [_Source(path, path, _read(path)) for path in existing]


def _read(path: str) -> dict[str, Any]:
    label = f"The kubeconfig {path}"
    try:
        content = next(iter(parse(read_file(path, label), label).documents), None)
    except Malformed as error:
        # The parser's own message may quote a token.
        place = f" near line {error.line}" if error.line else ""
        raise InputError(f"{label} is not valid YAML{place}; check it with kubectl.") from None
    if not isinstance(content, (dict, type(None))):
        raise InputError(f"{path} is not a kubeconfig; point kubeconfig at the file that kubectl uses.")
    return content or {}


def _with_absolute_paths(entry: dict[str, Any], source: _Source) -> dict[str, Any]:
    folder = os.path.dirname(source.path) if source.path else os.getcwd()
    resolved = {key: copy.deepcopy(value) for key, value in entry.items() if value not in (None, "")}
    for key in resolved.keys() & _PATH_KEYS:
        path = os.path.join(folder, str(resolved[key]))
        # Joined to the folder, a key that was given in place of its path would pass for one.
        if os.path.exists(path) or is_plain_path(str(resolved[key])):
            resolved[key] = path
    plugin = resolved.get("exec")
    if isinstance(plugin, dict) and os.sep in str(plugin.get("command")):
        plugin["command"] = os.path.join(folder, plugin["command"])
    return resolved


def _save_tokens(source: _Source, user_name: object, user: dict[str, Any]) -> None:
    stored = next(entry["user"] for entry in source.content["users"] if entry["name"] == user_name)
    if source.path is None or stored.get("auth-provider") == user.get("auth-provider"):
        return
    stored["auth-provider"] = copy.deepcopy(user["auth-provider"])
    path = os.path.realpath(source.path)
    draft = f"{path}.{os.getpid()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        require("yaml").safe_dump(source.content, file)
    os.replace(draft, path)
