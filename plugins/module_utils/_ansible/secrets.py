"""Keeps secrets out of a module's output, and nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from ansible.module_utils.basic import AnsibleModule

_HIDDEN = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
_SECRET_WORDS = ("token", "key", "password", "secret")
_URLS = ("host", "proxy", "url", "endpoint_url")
# These name a file, and an error about it has to say which.
_PATHS = ("client_key", "key_file", "client-key", "tokenfile")


def mask_only_secrets(module: AnsibleModule) -> None:
    """Ansible would blank each string of `kubeconfig` wherever it occurs: its path, its server, even "default"."""
    kubeconfig = module.params.get("kubeconfig")
    if isinstance(kubeconfig, Mapping) or (isinstance(kubeconfig, str) and not set(kubeconfig) & set("\n{")):
        module.no_log_values -= {text for _, text in _strings(kubeconfig)}
        secrets = (text for key, text in _strings(module.params) if _is_secret(key))
        module.no_log_values.update(filter(None, secrets))
        if isinstance(kubeconfig, Mapping):
            module.params["kubeconfig"] = _HIDDEN
    for option, url in _strings(module.params):
        if option in _URLS and "@" in url:
            login = urlsplit("//" + url.rpartition("://")[2].replace("[", "").replace("]", "")).password
            module.no_log_values.add(login or url)


def _is_secret(key: str) -> bool:
    return key not in _PATHS and any(word in key for word in _SECRET_WORDS)


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            # A credential plugin's variables are a list of names and values.
            label = value.get("name") if (key, inner_key) == ("env", "value") else inner_key
            yield from _strings(inner, str(label).lower())
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)
    elif value is not None and not isinstance(value, bool):
        yield key, str(value)
