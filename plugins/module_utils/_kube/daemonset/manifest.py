"""Reads a DaemonSet's definition as people save it, and reduces it to what can be created."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..._core.errors import InputError
from ..._core.packages import require
from ..._core.text import printable, quoted, some
from ..model.json_object import Json
from ..model.selectors import checked

# The API server takes no larger request.
LARGEST_MANIFEST = 3 * 2**20
_MOST_VALUES = 200_000
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SET_BY_THE_SERVER = "deprecated.daemonset.template.generation"


def read_file(path: str) -> list[Any]:
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_MANIFEST + 1)
    except OSError as error:
        raise InputError(f"src {path} cannot be read ({error.strerror}); check the path.") from None
    return parse_documents(content, f"src {path}")


def parse_documents(content: bytes, source: str) -> list[Any]:
    if len(content) > LARGEST_MANIFEST:
        raise InputError(f"{source} is larger than 3 MiB; put the DaemonSet in a file of its own.")

    def without_duplicates(pairs: list[tuple[Any, Any]]) -> Json:
        keys = [key for key, _unused in pairs]
        if len(set(keys)) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InputError(f"{source} has the key {quoted(twice)} twice in one place; remove one, or add a --- line.")
        return dict(pairs)

    yaml = require("yaml")
    try:
        try:
            # YAML has no place for the tabs that JSON is often indented with.
            return [json.loads(content, object_pairs_hook=without_duplicates)]
        except ValueError:
            return list(yaml.load_all(content, _loader(yaml, without_duplicates)))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        fault = (
            f"line {mark.line + 1}: {printable(problem, 100)}"
            if mark
            else "it is not UTF-8 or UTF-16 text of that form"
        )
        raise InputError(f"{source} is not valid YAML or JSON ({fault}); mend it.") from None


def _loader(yaml: Any, check_keys: Callable[[list[tuple[Any, Any]]], Json]) -> Any:
    def mapping(loader: Any, node: Any) -> Any:
        check_keys([(key.value, None) for key, _unused in node.value if key.id == "scalar" and key.value != "<<"])
        return loader.construct_mapping(node, deep=True)

    loader = type("Loader", (yaml.SafeLoader,), {})
    yaml.add_constructor("tag:yaml.org,2002:map", mapping, loader)
    # To Kubernetes a date or a lone = is a string.
    for tag in ("timestamp", "value"):
        yaml.add_constructor(f"tag:yaml.org,2002:{tag}", yaml.SafeLoader.construct_scalar, loader)
    return loader


def choose(documents: list[Any], name: str | None, namespace: str | None, source: str) -> tuple[Json, list[str]]:
    """The one DaemonSet among `documents`, and the kinds of the others."""
    _refuse_oversized(documents, source)
    objects = list(_objects(documents))
    found = [each for each in objects if each.get("kind") == "DaemonSet" and isinstance(each.get("metadata"), Mapping)]
    names = [str(each["metadata"].get("name")) for each in found]
    chosen = [each for each, its_name in zip(found, names) if name in (None, its_name)]
    if not found:
        raise InputError(f"{source} has no object with kind: DaemonSet and metadata; give the manifest of one.")
    if len(chosen) != 1:
        raise InputError(f"{source} has the DaemonSets {some(map(quoted, names))}; set name to exactly one of them.")
    if chosen[0].get("apiVersion") != "apps/v1":
        raise InputError(f"{source} has apiVersion {quoted(chosen[0].get('apiVersion'))}; a DaemonSet's is apps/v1.")
    definition = creatable(chosen[0])
    metadata = definition["metadata"]
    if namespace is not None and metadata.setdefault("namespace", namespace) != namespace:
        raise InputError(
            f"namespace is {quoted(namespace)}, and {source} says {quoted(metadata['namespace'])}; change one."
        )
    if "namespace" not in metadata:
        raise InputError(f"{source} does not say which namespace the DaemonSet is in; set namespace.")
    checked(metadata["namespace"], "namespace name", "The DaemonSet's namespace")
    checked(metadata.get("name"), "object name", "The DaemonSet's name")
    return definition, [printable(each.get("kind"), 40) for each in objects if each.get("kind") != "DaemonSet"]


def creatable(daemonset: Mapping[str, Any], *, with_owners: bool = False) -> Json:
    """Without its status, identity and finalizers."""
    kept = ("name", "namespace", "labels", "annotations", *(["ownerReferences"] if with_owners else []))
    metadata = {key: daemonset["metadata"][key] for key in kept if daemonset["metadata"].get(key)}
    if isinstance(metadata.get("annotations"), Mapping):
        metadata["annotations"] = {k: v for k, v in metadata["annotations"].items() if k != _SET_BY_THE_SERVER}
    # Other top-level keys are kept. They are most likely misplaced fields, which the server will refuse.
    rest = {key: value for key, value in daemonset.items() if key != "status"}
    try:
        return dict(
            json.loads(json.dumps({**rest, "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata}))
        )
    except (TypeError, ValueError):
        raise InputError(
            "The DaemonSet has a value that JSON cannot hold, such as a date or a set; quote it."
        ) from None


def _objects(documents: list[Any]) -> Iterator[Mapping[str, Any]]:
    for document in documents:
        if isinstance(document, list):
            yield from _objects(document)
        elif isinstance(document, Mapping):
            items = document.get("items")
            yield from _objects(items) if isinstance(items, list) else [document]


def _refuse_oversized(documents: list[Any], source: str) -> None:
    """A few YAML aliases can stand for billions of values."""
    unvisited = [(document, 0) for document in documents]
    for _unused in range(_MOST_VALUES):
        if not unvisited:
            return
        value, depth = unvisited.pop()
        if depth > 100 or len(unvisited) > _MOST_VALUES:
            break
        children = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
        unvisited += [(child, depth + 1) for child in children]
    raise InputError(
        f"{source} has more than {_MOST_VALUES} values or 100 levels; put the DaemonSet in a file of its own."
    )
