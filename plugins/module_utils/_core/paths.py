"""Tells a file's path from the file's content, which people give in its place and which may be a secret."""

from __future__ import annotations

import os
import re

_PLAIN = re.compile(r"[\w.~/@$ -]{0,200}")
_RANDOM = re.compile(r"[A-Za-z0-9]{28}")
_FILE_NAME = re.compile(r".*/.*|.{0,20}|.*(config|\.(conf|ya?ml|json|pem|key|crt))")


def is_plain_path(text: str) -> bool:
    """Whether `text` may be shown: it names a file, or looks as if it were meant to."""
    if os.path.exists(os.path.expanduser(text)):
        return True
    return bool(_PLAIN.fullmatch(text) and _FILE_NAME.fullmatch(text) and not _RANDOM.search(text))


def are_plain_paths(text: str) -> bool:
    """The same for a list such as KUBECONFIG. A URL and a line of YAML have colons too."""
    return "://" not in text and ": " not in text and all(map(is_plain_path, text.split(os.pathsep)))
