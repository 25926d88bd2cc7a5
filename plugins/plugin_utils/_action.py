"""The controller's side of every module: role variables, cancellation, progress and the table."""

from __future__ import annotations

import gc
import multiprocessing
import os
import re
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._ansible.options import KUBERNETES, Spec
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.activity import PROGRESS_VARIABLE
from ..module_utils._core.errors import InputError
from ..module_utils._core.lifeline import CONTROLLER_VARIABLE, describe_controller
from ..module_utils._core.plan import Plan
from ..module_utils._core.result import build_result
from ..module_utils._core.text import printable
from . import _journal
from ._groups import group_warnings
from ._hangup import hanging_up_with
from ._inventory import empty_inventory_warnings, refuse_unusable_inventory
from ._playbook import CONCLUDES, READ_ONLY, refuse_what_cleanup_cannot_apply, running_playbook
from ._progress import showing_progress
from ._report.folder import ReportFolder
from ._table import render
from ._trim import MOST_REPORTED, findings_wanted, trim
from ._variables import environment_warnings, inventory_defaults, option_variables

# Set by the roles on their own task.
_IN_ROLE = "__noleak_in_role"
# Set by cleanup.yml to one entry of a list such as noleak_daemonsets.
ENTRY = "__noleak_entry"
_MAY_HOLD_SECRETS = ("kubeconfig", "api_key", "password", "client_key", "host", "proxy", "proxy_headers", "jenkins")


class NothingToDo(Exception):
    """The variables leave a task of our playbooks no work, so it is skipped."""


class NoleakAction(ActionBase):
    module: ClassVar[str]
    # The role whose variables set the options, where it has another name than the module.
    role: ClassVar[str] = ""
    shows_table: ClassVar[bool] = True

    _supports_check_mode = True
    _supports_async = True
    # Set where the module is asked for more findings than the task is to return.
    _max_findings: int | None = None
    _for_owner = False
    _playbook: str | None = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables = task_vars or {}
        if READ_ONLY in variables:
            self._task.check_mode = True
        result: dict[str, Any] = super().run(tmp, variables)
        in_role = _IN_ROLE in variables
        self._playbook = running_playbook(variables)
        self._for_owner = self._playbook == "finalize" or "orphan_sweep_owner" in variables
        try:
            options = self._role_options(variables) if in_role else dict(self._task.args)
            refuse_unusable(options, SPECS[self.module])
            if in_role:
                self._warn(options, variables)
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
            result.update(_failure(f"{variables['inventory_hostname']} could not {cause}: {printable(error.message)}"))
        if traceback := result.pop("traceback", None):
            self._display.vvv(traceback)
        if in_role:
            self._present(result, variables["inventory_hostname"])
        trim(result, self._max_findings)
        return result

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        """A module's chance to complete its options on the controller."""
        return options

    def _prepare_report(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        # Found out in the last play, a bad folder would lose the record of what was changed.
        if CONCLUDES in variables and (folder := ReportFolder.from_variable(variables, self._templar)):
            folder.prepare()
        self._max_findings = findings_wanted(options)
        if self._max_findings is None:
            return options
        return {**options, "max_findings": max(self._max_findings, MOST_REPORTED)}

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        refuse_unusable_inventory(variables.get("ansible_inventory_sources") or (), self._task.get_variable_manager())
        options = self._given_options(variables)
        if self._playbook in ("cleanup", "audit"):
            refuse_what_cleanup_cannot_apply(variables)
        if options.get("target") == "slurm":
            # Variables are often set for all hosts, and a head node has no use for a cluster's credentials.
            options = {option: value for option, value in options.items() if option not in KUBERNETES}
        return {**inventory_defaults(self.module, options, variables), **options}

    def _given_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        names = {option: name for option, name in self._variables(variables).items() if option in SPECS[self.module]}
        options = {**self._task.args, **self._evaluate(names, variables)}
        entry = self._templar.template(variables.get(ENTRY, {}))
        if not isinstance(entry, Mapping) or (ENTRY in variables and not entry):
            raise InputError(f"Each entry of the list must be a dictionary of options for {self.module}.")
        return {**options, **entry}

    def _variables(self, variables: Mapping[str, Any]) -> dict[str, str]:
        """For each option that some variable sets, that variable's name."""
        own = {option: f"{self.module}_{option}" for option in SPECS[self.module]}
        of_role = option_variables(self.role or self.module, variables)
        return {**of_role, **{option: name for option, name in own.items() if name in variables}}

    def _evaluate(self, names: Mapping[str, str], variables: Mapping[str, Any]) -> dict[str, Any]:
        options = {}
        for option, name in names.items():
            try:
                options[option] = self._templar.template(variables[name])
            except AnsibleError as error:
                cause = printable(error.message, 200)
                if option in _MAY_HOLD_SECRETS:
                    # Ansible's message can quote the value.
                    undefined = re.search(r"'\w+' is undefined", error.message)
                    cause = undefined[0] if undefined else "check its template."
                raise InputError(f"The variable {name} cannot be evaluated: {cause}") from None
        return options

    def _warn(self, options: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        warnings = [*environment_warnings(self.module, options)] if self.module == "orphan_sweep" else []
        if self._playbook:
            warnings += [*empty_inventory_warnings(variables), *group_warnings(variables)]
        for warning in warnings:
            self._display.warning(warning)

    def _run_module(self, options: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        detached = bool(self._task.async_val)
        playbook = multiprocessing.parent_process()
        # A task with poll: 0 is meant to outlive its playbook.
        watched = [] if detached and not self._task.poll else [playbook.pid if playbook else os.getpid()]
        host, is_local = variables["inventory_hostname"], self._connection.transport == "local"
        if is_local and "ansible_python_interpreter" not in variables:
            variables = {**variables, "ansible_python_interpreter": sys.executable}
        # Collecting the playbook's objects would make this forked worker copy the pages that they are on.
        gc.freeze()
        with (
            showing_progress(lambda line: self._display.display(f"{host}: {line}")) as progress_file,
            hanging_up_with(None if is_local or detached or not playbook else playbook.pid),
        ):
            added = {CONTROLLER_VARIABLE: describe_controller(*filter(None, watched)), PROGRESS_VARIABLE: progress_file}
            inherited = self._task.environment or []
            self._task.environment = [*(inherited if isinstance(inherited, list) else [inherited]), added]
            try:
                result: dict[str, Any] = self._execute_module(
                    f"noleak.cluster.{self.module}", options, task_vars=variables, wrap_async=detached
                )
            finally:
                self._task.environment = inherited
                if not detached:
                    self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _present(self, result: dict[str, Any], host: str) -> None:
        if "summary" not in result:
            # Ansible refused the options, or the module did not come back.
            said = printable(result.get("module_stderr") or result.get("module_stdout") or "", 200)
            message = result.get("msg") or "The module returned no result."
            result.update(_failure(f"{message} ({said})" if said else str(message)))
        self._record(result, host)
        trim(result, self._max_findings)
        has_news = result["findings"] or result["unknown"] or not result["problems"]
        if self.shows_table and has_news and not self._task.no_log:
            cluster = result.get("cluster") or host
            # A head node has a table for its jobs and one for its nodes.
            name = cluster if host in (cluster, "localhost") else f"{host}, {self.module}: {cluster}"
            self._display.display(render(result, name, check_mode=self._task.check_mode))

    def _record(self, result: dict[str, Any], host: str) -> None:
        check_mode = bool(self._task.check_mode)
        _journal.record(
            host, self.module, result, check_mode=check_mode, for_owner=self._for_owner, playbook=self._playbook
        )


def _failure(message: str) -> dict[str, Any]:
    return {**build_result(Plan(stopped=message), check_mode=False, max_findings=0), "failed": True, "msg": message}


def refuse_unusable(given: object, spec: Spec, path: str = "") -> None:
    """A module cannot tell null from left out, and a selector or scope that is left out matches more."""
    if isinstance(given, list):
        for index, item in enumerate(given):
            refuse_unusable(item, spec, f"{path[:-1]}[{index}].")
    for name, value in given.items() if isinstance(given, Mapping) else ():
        if value is None:
            raise InputError(f"{path}{name} is set to null; give it a value or leave it out.")
        if "options" in spec.get(name, ()):
            # Ansible would print text that it cannot parse, with any token in it.
            if isinstance(value, str) and spec[name]["type"] == "dict":
                raise InputError(f"{path}{name} is text; give a dictionary, and with --extra-vars use JSON.")
            refuse_unusable(value, spec[name]["options"], f"{path}{name}.")
