"""Runs a module's work, and is the one place where errors become fail_json."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from typing import Any

from .._core.deadline import Deadline
from .._core.lifeline import CONTROLLER_VARIABLE, watch_playbook
from .._core.plan import Plan
from .._core.result import build_result
from .._core.text import counted
from .option_checks import refuse_names_that_are_not_text, time_limit, within
from .secrets import MaskingModule, masked
from .specs import SPECS
from .zip_imports import compile_only_once

# Set by the action plugin in an audit. The module then changes nothing, even if Ansible does not ask for check mode.
READ_ONLY_VARIABLE = "_NOLEAK_READ_ONLY"
# Set by the action plugin when it will render the diff itself.
CHANGES_AS_DATA_VARIABLE = "_NOLEAK_CHANGES_AS_DATA"
# Set by the action plugin in explain.yml. The module then only answers this question, in the key EXPLANATION.
QUESTION_VARIABLE = "_NOLEAK_QUESTION"
EXPLANATION = "_explanation"
_MOST_WARNINGS = 10
_MANY_FINDINGS = 1000


class Task:
    def __init__(self, name: str, module: MaskingModule):
        self.name = name
        self.module = module
        self.options: dict[str, Any] = module.options
        self.check_mode: bool = module.check_mode or READ_ONLY_VARIABLE in os.environ
        self.question = os.environ.get(QUESTION_VARIABLE)
        # Keys that the module adds to the common result.
        self.extra: dict[str, Any] = {}

    def start(self) -> None:
        self.module.refuse_withheld_options()
        refuse_names_that_are_not_text(self.module.given)
        within(self.options, "max_findings", 0)
        playbook_is_gone = watch_playbook(os.environ.get(CONTROLLER_VARIABLE))
        self.deadline = Deadline(time_limit(self.options, "timeout"), playbook_is_gone)
        self.deadline.cancel_on_signals()


def run(name: str, work: Callable[[Task], Plan], explain: Callable[[Task], Plan] | None = None) -> None:
    module = MaskingModule(argument_spec=SPECS[name], supports_check_mode=True)
    # Parsed JSON has no cycles, and scanning for them takes a third of the time on a large cluster.
    gc.set_threshold(200_000, 50, 50)
    compile_only_once()
    task = Task(name, module)
    try:
        task.start()
        plan = explain(task) if explain and task.question else work(task)
    except Exception as error:
        plan = Plan()
        plan.stop(error)

    if len(plan.rows) > _MANY_FINDINGS:
        # Their result can use the snapshot's memory.
        gc.collect()
    warnings = list(dict.fromkeys(plan.warnings))
    for warning in warnings[:_MOST_WARNINGS]:
        module.warn(warning)
    if hidden := warnings[_MOST_WARNINGS:]:
        module.warn(f"This run has {counted(len(hidden), 'more warning')}, which will show once these are mended.")
    common = build_result(
        plan,
        check_mode=task.check_mode,
        max_findings=task.options["max_findings"] or 0,
        changes_as_data=CHANGES_AS_DATA_VARIABLE in os.environ,
    )
    result = {**masked(common), **task.extra}
    # Otherwise Python scans the whole snapshot once more when it exits.
    gc.freeze()
    first, *others = result["problems"] or [None]
    if first is None:
        module.exit_json(**result)
    module.fail_json(
        msg=first + (f" ({counted(len(others), 'more problem')} in the result.)" if others else ""), **result
    )
