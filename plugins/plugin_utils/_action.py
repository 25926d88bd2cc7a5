"""The controller's side of every module: role variables, cancellation, progress and the table."""

from __future__ import annotations

import gc
import multiprocessing
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from ..module_utils._ansible.options import KUBERNETES
from ..module_utils._ansible.specs import SPECS
from ..module_utils._ansible.task import CHANGES_AS_DATA_VARIABLE, EXPLANATION, QUESTION_VARIABLE, READ_ONLY_VARIABLE
from ..module_utils._core.activity import PROGRESS_VARIABLE
from ..module_utils._core.errors import InputError
from ..module_utils._core.lifeline import CONTROLLER_VARIABLE, describe_controller
from ..module_utils._core.plan import Plan
from ..module_utils._core.result import build_result
from ..module_utils._core.text import printable
from ..module_utils._explain.question import Question
from . import _journal, _plan
from ._ansible_api import ModuleAction
from ._cancel import waking_on_cancel
from ._cluster_choice import refuse_partial_choice
from ._explain.asking import can_answer, name_variables, question_in
from ._groups import group_warnings
from ._hangup import hanging_up_with
from ._inventory import empty_inventory_warnings, refuse_unusable_inventory, refuse_unused_group_vars
from ._playbook import (
    CONCLUDES,
    ENTRY,
    EXPLAINS,
    IN_ROLE,
    READ_ONLY,
    REFUSAL,
    refuse_what_cleanup_cannot_apply,
    running_playbook,
)
from ._progress import showing_progress
from ._report.folder import ReportFolder
from ._sweep_guards import refuse_unusable_guards
from ._table import render
from ._trim import MOST_REPORTED, findings_wanted, trim
from ._variables import (
    dry_run_warnings,
    inventory_defaults,
    option_variables,
    refuse_unusable,
    unitless_warnings,
    unprefixed_warnings,
)

_MAY_HOLD_SECRETS = (
    *("kubeconfig", "context", "api_key", "password", "client_key", "host", "proxy", "proxy_headers", "jenkins"),
    *("airflow", "gitlab", "notify", "usage", "noleak_gangs", "noleak_daemonsets"),
)
_FOLDERS_OF_STATE = ("history_dir", "notice_dir", "resume_dir")
_LOCAL_ENVIRONMENT = {
    # Container images often set it, and Python then reads a piped module one byte at a time.
    "PYTHONUNBUFFERED": "",
    # Otherwise glibc keeps the memory of a few pages for each thread that has made a request.
    "MALLOC_ARENA_MAX": "1",
}

display = Display()


class NothingToDo(Exception):
    """With these variables, a task of our playbooks has no work, so it is skipped."""


class NoleakAction(ModuleAction):
    module: ClassVar[str]
    # The role whose variables set the options, where it has another name than the module.
    role: ClassVar[str] = ""
    shows_table: ClassVar[bool] = True
    trims_result: ClassVar[bool] = True
    # noleak_what names what the module acts on, and is no question.
    takes_what: ClassVar[bool] = False

    # The task's own limit. In a role, the module is asked for more findings, for the report.
    _max_findings: int | None = None
    _playbook: str | None = None
    _question: Question | None = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.require_api()
        variables = task_vars or {}
        result: dict[str, Any] = super().run(tmp, variables)
        in_role, host = IN_ROLE in variables, variables["inventory_hostname"]
        self._playbook = running_playbook(variables)
        self._check_mode = bool(self.task.check_mode) or READ_ONLY in variables
        try:
            options = self._role_options(variables) if in_role else dict(self.task.args)
            if self._playbook and _plan.VARIABLE in variables and self.module in _plan.UNPLANNED_MODULES:
                display.warning(f"{self.module} is skipped, because a run with {_plan.VARIABLE} does nothing else.")
                return {**result, **build_result(Plan(), check_mode=False, max_findings=0), "skipped": True}
            refuse_unusable(options, SPECS[self.module])
            options = self._with_plan(options, variables)
            options = _from_working_directory(options) if self.is_local else options
            if in_role:
                for warning in self._warnings(options, variables):
                    display.warning(warning)
                options = self._prepare_report(options, variables)
            result.update(self._run_module(self.prepare(options, variables), variables))
        except NothingToDo:
            return {**result, "changed": False, "skipped": True}
        except InputError as error:
            result.update(_failure(str(error)))
        except AnsibleError as error:
            if not in_role:
                raise
            # A host that cannot be reached, or cannot become root, still belongs in the report.
            cause = "be reached" if isinstance(error, AnsibleConnectionFailure) else "run the module"
            result.update(_failure(f"{host} could not {cause}: {printable(error.message)}"))
        if traceback := result.pop("traceback", None):
            display.vvv(traceback)
        if in_role and EXPLAINS in variables:
            return self._keep_answer(result, variables)
        if in_role:
            self._complete(result)
            for_owner = self._playbook == "finalize" or "orphan_sweep_owner" in variables
            _journal.add(
                host, self.module, result, check_mode=self._check_mode, for_owner=for_owner, playbook=self._playbook
            )
        # The table chooses from all findings. Trimming keeps the largest, which may all be finished.
        if in_role and not self.task.no_log:
            self._show(result, host)
        if self.trims_result:
            trim(result, self._max_findings)
        return result

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        """A subclass can complete its module's options here."""
        return options

    def _with_plan(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        """The file is on the controller, and the module may run elsewhere."""
        if "plan" not in options:
            return options
        plan = _plan.load(options["plan"])
        folder = ReportFolder.from_variable(variables, self.template) if self._playbook else None
        for warning in _plan.warnings(options["plan"], plan, None if self._question else folder):
            display.warning(warning)
        return {**options, "plan": plan}

    def _keep_answer(self, result: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        """The last play of explain.yml shows the answers of all hosts."""
        self._complete(result)
        if EXPLANATION in result:
            name_variables(result[EXPLANATION], self.module, variables)
        host = variables["inventory_hostname"]
        _journal.add(host, self.module, result, check_mode=True, playbook=_journal.OF_EXPLAIN)
        result.pop(EXPLANATION, None)
        if self.trims_result:
            trim(result)
        return {**result, "changed": False}

    def _prepare_report(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        if self._question:
            return options
        # Check the folder before any change. In the last play it would be too late to report what was changed.
        if CONCLUDES in variables and (folder := ReportFolder.from_variable(variables, self.template)):
            folder.prepare()
        self._max_findings = findings_wanted(options)
        if self._max_findings is None:
            return options
        return {**options, "max_findings": max(self._max_findings, MOST_REPORTED)}

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        if refusal := self.template(variables.get(REFUSAL, "")):
            raise InputError(refusal)
        if not self.takes_what:
            self._question = question_in(variables, lambda name: self._value_of(name, variables))
        refuse_unusable_inventory(variables, self.parsed_inventory_sources())
        options = self._given_options(variables)
        if self._playbook:
            refuse_unused_group_vars(variables)
            _plan.refuse_plan_of_one_role(variables)
        if self._playbook in ("cleanup", "audit"):
            refuse_what_cleanup_cannot_apply(variables)
            refuse_partial_choice(variables, lambda name: self._value_of(name, variables))
        if self._playbook == "cleanup" and self.module not in ("orphan_sweep", "owner_info"):
            refuse_unusable_guards(variables, lambda name: self._value_of(name, variables))
        if options.get("target") == "slurm":
            # Variables are often set for all hosts, and a head node has no use for a cluster's credentials.
            options = {option: value for option, value in options.items() if option not in KUBERNETES}
        return {**inventory_defaults(self.module, options, variables), **options}

    def _given_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        names = {option: name for option, name in self._variables(variables).items() if option in SPECS[self.module]}
        options = {**self.task.args, **self._evaluate(names, variables)}
        entry = self.template(variables.get(ENTRY, {}))
        if not isinstance(entry, Mapping) or (ENTRY in variables and not entry):
            raise InputError(f"Each entry of the list must be a dictionary of options for {self.module}.")
        return {**options, **entry}

    def _variables(self, variables: Mapping[str, Any]) -> dict[str, str]:
        """For each option that some variable sets, that variable's name."""
        own = {option: f"{self.module}_{option}" for option in SPECS[self.module]}
        of_role = option_variables(self.role or self.module, variables)
        return {**of_role, **{option: name for option, name in own.items() if name in variables}}

    def _evaluate(self, names: Mapping[str, str], variables: Mapping[str, Any]) -> dict[str, Any]:
        return {option: self._value_of(name, variables) for option, name in names.items()}

    def _value_of(self, name: str, variables: Mapping[str, Any]) -> Any:
        try:
            return self.template(variables[name])
        except AnsibleError as error:
            cause = printable(error.message, 200)
            if name.endswith(_MAY_HOLD_SECRETS):
                # Ansible's message can quote the value.
                undefined = re.search(r"'\w+' is undefined", error.message)
                cause = undefined[0] if undefined else "check its template."
            raise InputError(f"The variable {name} cannot be evaluated: {cause}") from None

    def _warnings(self, options: Mapping[str, Any], variables: Mapping[str, Any]) -> Iterator[str]:
        yield from unprefixed_warnings(self.module, options, variables)
        yield from unitless_warnings(options)
        if self._playbook:
            yield from empty_inventory_warnings(variables)
            yield from group_warnings(variables)
            yield from () if self._check_mode else dry_run_warnings(variables)

    def _run_module(self, options: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        if self._question and not can_answer(self._question, self.module, options):
            return build_result(Plan(), check_mode=True, max_findings=0)
        is_async = bool(self.task.async_val)
        playbook = multiprocessing.parent_process()
        # A task with poll: 0 is meant to outlive its playbook.
        watched = [] if is_async and not self.task.poll else [playbook.pid if playbook else os.getpid()]
        host = variables["inventory_hostname"]
        if self.is_local and "ansible_python_interpreter" not in variables:
            variables = {**variables, "ansible_python_interpreter": sys.executable}
        environment = {CONTROLLER_VARIABLE: describe_controller(*filter(None, watched))}
        if self.is_local:
            environment.update(_LOCAL_ENVIRONMENT)
        if READ_ONLY in variables:
            environment[READ_ONLY_VARIABLE] = "1"
        if self._question:
            environment[QUESTION_VARIABLE] = str(self._question)
        # The result of an async task does not pass through this plugin.
        if not is_async:
            environment[CHANGES_AS_DATA_VARIABLE] = "1"
        # This worker is forked. Garbage collection would make it copy the memory that it shares with the playbook,
        # and would scan the syntax tree of each file that Ansible packs.
        gc.freeze()
        gc.set_threshold(200_000)
        with (
            waking_on_cancel(),
            showing_progress(lambda line: display.display(f"{host}: {line}")) as progress_file,
            hanging_up_with(None if self.is_local or is_async or not playbook else playbook.pid),
        ):
            environment[PROGRESS_VARIABLE] = progress_file
            return self.execute(f"noleak.cluster.{self.module}", options, variables, environment)

    def _complete(self, result: dict[str, Any]) -> None:
        """Give a role's result the common keys, also if Ansible refused the options or the module did not return."""
        if "summary" not in result:
            said = printable(result.get("module_stderr") or result.get("module_stdout") or "", 200)
            message = result.get("msg") or "The module returned no result."
            result.update(_failure(f"{message} ({said})" if said else str(message)))

    def _show(self, result: Mapping[str, Any], host: str) -> None:
        if self.shows_table and (result["findings"] or result["unknown"] or not result["problems"]):
            cluster = result.get("cluster") or host
            # A head node has a table for its jobs and one for its nodes.
            name = cluster if host in (cluster, "localhost") else f"{host}, {self.module}: {cluster}"
            display.display(render(result, name, check_mode=self._check_mode))


def _from_working_directory(options: Mapping[str, Any]) -> dict[str, Any]:
    """Ansible starts a local module in the playbook's folder. Ours is in the collection, which an upgrade replaces."""
    folders = {name: path for name in _FOLDERS_OF_STATE if isinstance(path := options.get(name), str) and path.strip()}
    return {**options, **{name: os.path.abspath(path) for name, path in folders.items() if path[0] not in "~$"}}


def _failure(message: str) -> dict[str, Any]:
    return {**build_result(Plan(stopped=message), check_mode=False, max_findings=0), "failed": True, "msg": message}
