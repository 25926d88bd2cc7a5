"""The namespaces that a sweep looks at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..._core.errors import InputError
from ..._core.text import quoted
from .selectors import checked, stripped

SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease")


@dataclass(frozen=True)
class Scope:
    # The namespaces to read one by one. With None, the whole cluster is read.
    namespaces: tuple[str, ...] | None = None
    excluded: tuple[str, ...] = SYSTEM_NAMESPACES
    # If the option `namespaces` has a glob, its globs and its plain names. Only what they match is in scope.
    globs: tuple[str, ...] = ()
    named: tuple[str, ...] = ()

    @classmethod
    def parse(cls, namespaces: Sequence[str] | None, excluded: Sequence[str] | None) -> Scope:
        patterns = tuple(
            checked(stripped(name), "namespace name or glob", "One of exclude_namespaces") for name in excluded or ()
        )
        if namespaces is None:
            return cls(None, SYSTEM_NAMESPACES if excluded is None else patterns)
        names = [checked(stripped(name), "namespace name or glob", "One of namespaces") for name in namespaces]
        globs = tuple(filter(is_glob, names))
        names = [checked(name, "namespace name", "One of namespaces") for name in names if not is_glob(name)]
        left = tuple(name for name in dict.fromkeys(names) if cls(None, patterns).includes(name))
        if globs:
            return cls(None, patterns, globs, left)
        if not left:
            cause = "has only names that exclude_namespaces takes away" if names else "is empty"
            raise InputError(f'namespaces {cause}, and empty never means "all"; name one or leave the option out.')
        return cls(left, ())

    def narrowed_to(self, namespace: object) -> Scope:
        """The scope of one named namespace. It is an error if `namespaces` or `exclude_namespaces` rules that out."""
        name = checked(namespace, "namespace name", "namespace")
        if self != Scope() and not self.includes(name):
            raise InputError(
                f"namespace is {quoted(name)}, which namespaces or exclude_namespaces rules out; change one."
            )
        return Scope((name,), ())

    def warnings(self, namespaces_with_findings: Iterable[str]) -> list[str]:
        """Setting exclude_namespaces replaces its default, which is easy to overlook."""
        is_default = self.namespaces is None and not self.globs
        swept = sorted(set(SYSTEM_NAMESPACES).intersection(namespaces_with_findings)) if is_default else ()
        return [
            f"{name} is swept and has a finding, because exclude_namespaces replaces the default; add it there."
            for name in swept
        ]

    def about_unmatched(self, existing: Sequence[str]) -> list[str]:
        included = list(filter(self.includes, existing))
        about_globs = [
            f"namespaces has {glob}, which matches no namespace that may be swept; check its spelling."
            for glob in self.globs
            if not any(fnmatchcase(name, glob) for name in included)
        ]
        return about_globs + [
            f"exclude_namespaces has {pattern}, which matches no namespace of this cluster; check its spelling."
            for pattern in self.excluded
            if not any(fnmatchcase(name, pattern) for name in (*SYSTEM_NAMESPACES, *existing))
        ]

    def includes(self, namespace: str) -> bool:
        if self.namespaces is not None:
            return namespace in self.namespaces
        if self.globs and not is_selected(namespace, (*self.named, *self.globs)):
            return False
        return not any(fnmatchcase(namespace, pattern) for pattern in self.excluded)


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def is_selected(namespace: str, wanted: Sequence[str]) -> bool:
    """Whether the option `namespaces` takes it in. A system namespace has to be named, so that * is safe."""
    if namespace in SYSTEM_NAMESPACES:
        return namespace in wanted
    return any(fnmatchcase(namespace, pattern) for pattern in wanted)
