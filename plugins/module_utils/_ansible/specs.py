"""Each module's options, in one place for the module and for its action plugin."""

from __future__ import annotations

from .options import GUARDS, KUBERNETES, SCOPE, TASK, Spec

_SELECTION: Spec = {"namespace": {"type": "str"}, "label_selector": {"type": "str"}, "name_pattern": {"type": "str"}}

_LINK: Spec = {
    "children": {"type": "dict", "required": True, "options": _SELECTION},
    "parent": {
        "type": "dict",
        "required": True,
        "options": {
            "kind": {"type": "str", "default": "Pod"},
            "name": {"type": "str"},
            "shared_label": {"type": "str"},
            **_SELECTION,
        },
    },
}

SPECS: dict[str, Spec] = {
    "orphan_sweep": {
        **TASK,
        **GUARDS,
        **SCOPE,
        **KUBERNETES,
        "target": {"type": "str", "choices": ["kubernetes"], "default": "kubernetes"},
        "links": {"type": "list", "elements": "dict", "options": _LINK, "default": []},
    },
}
