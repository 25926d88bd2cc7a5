from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.validation import check_type_bool
from ansible.utils.display import Display

from ..module_utils._core.errors import InputError
from ..module_utils._core.text import counted, printable
from ..plugin_utils import _journal, _plan
from ..plugin_utils._ansible_api import ControllerAction
from ..plugin_utils._explain.asking import asked_question
from ..plugin_utils._playbook import EXPLAINS, PROBLEM
from ..plugin_utils._report import document, publish
from ..plugin_utils._report.folder import PAGE, ReportFolder

_OPTIONS = {
    "fail_on": {"type": "str", "choices": ["problems", "leaks", "never"], "default": "problems"},
    # As a path, a list or a number would be turned into the name of a folder.
    "report_dir": {"type": "raw"},
}


class ActionModule(ControllerAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.require_api()
        variables = task_vars or {}
        result: dict[str, Any] = super().run(tmp, variables)
        if PROBLEM in variables:
            return self.failure(result, self.template(variables[PROBLEM]))
        if EXPLAINS in variables:
            return self._explain(result, variables)
        # First, so that the report is written even if fail_on is misspelt.
        published, is_first = self._publish_once(variables)
        fail_on = self.validate_argument_spec(_OPTIONS)[1]["fail_on"]
        problems = _problems(variables["inventory_hostname"], fail_on)
        if problems and fail_on == "never":
            result["warnings"], problems = problems, []
        if published["error"] and published["error"] not in problems:
            problems.append(published["error"])
        # A failure prints its whole result, and Ansible takes no stats from it unless failed_when overrules it.
        if not problems or (is_first and self.task.failed_when):
            result["ansible_stats"] = {"data": {"noleak": published["stats"]}, "per_host": False, "aggregate": False}
        return self.failure(result, " ".join(problems)) if problems else result

    def _explain(self, result: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        # Ansible compiles a collection's files in every run, and most runs do not need these.
        from ..plugin_utils._explain import fleet, text

        answers = _journal.take_answers()
        try:
            explanation = fleet.gather(asked_question(variables, lambda name: self.template(variables[name])), answers)
        except InputError as error:
            return self.failure(result, str(error))
        if not (explanation["found"] or explanation.get("history")):
            return self.failure({**result, **explanation}, text.not_found(explanation))
        Display().display(text.render(explanation))
        stats = {"data": {"noleak": {"explanation": explanation}}, "per_host": False, "aggregate": False}
        return {**result, **explanation, "changed": False, "ansible_stats": stats}

    def _publish_once(self, variables: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
        folder, refusal = None, None
        try:
            if "report_dir" in self.task.args:
                folder = ReportFolder(self.task.args["report_dir"])
            else:
                folder = ReportFolder.from_variable(variables, self.template)
        except InputError as error:
            refusal = str(error)
        published, is_first = _journal.once(str(folder and folder.path), lambda: self._publish(folder, variables))
        return {**published, "error": refusal or published["error"]}, is_first

    def _publish(self, folder: ReportFolder | None, variables: Mapping[str, Any]) -> dict[str, Any]:
        entries = _journal.of_latest_run(_journal.entries())
        report = publish.build(entries, variables)
        stats = document.stats(report)
        try:
            if folder:
                publish.write(report, folder, variables.get("groups", {}).get("all", ()), entries)
                Display().display(f"Report: {printable(folder.path / PAGE, 1000)}")
            if self._publishes_plan(variables) and report["check_mode"]:
                stats["proposal"] = _plan.proposal(report)
        except InputError as error:
            return {"stats": {**stats, "succeeded": False}, "error": str(error)}
        return {"stats": stats, "error": None}

    def _publishes_plan(self, variables: Mapping[str, Any]) -> bool:
        try:
            return bool(check_type_bool(self.template(variables.get("noleak_publish_plan", False))))
        except (AnsibleError, TypeError):
            raise InputError("noleak_publish_plan is neither true nor false; set it to one of them.") from None


def _problems(host: str, fail_on: str) -> list[str]:
    own = [entry for entry in _journal.of_latest_run(_journal.briefs()) if entry["host"] == host]
    # The sweep's message comes first, because it says more than that of the look-up of owners.
    own.sort(key=lambda entry: entry["module"] == "owner_info")
    problems = list(dict.fromkeys(entry["problems"][0] for entry in own if entry["problems"]))
    leaks = sum(entry["summary"][outcome] for entry in own for outcome in ("planned", "done", "under_way", "warned"))
    if fail_on == "leaks" and leaks:
        problems.append(f"Found {counted(leaks, 'leak')} to release.")
    return problems
