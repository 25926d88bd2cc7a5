"""The operator's Jenkins: whether a build has ended, and deleting an agent. No other server is ever asked."""

from __future__ import annotations

import base64
import http.client
import json
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from .._core.deadline import Deadline
from .._core.errors import ActionFailed, InputError, Spared, TryAgain
from .._core.retry import with_retries
from .._core.text import printable, quoted
from .._core.times import format_duration, parse_http_date
from .reference import JenkinsBuild, controller_name
from .status import ALIVE, ENDED, UNKNOWN, UNRESOLVABLE, OwnerStatus

AGENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}")
_REQUEST_LIMIT = 30
_LARGEST_REPLY = 2**20
_HISTORY = "nextBuildNumber,firstBuild[number,timestamp],builds[number,timestamp]"


class _Reply(NamedTuple):
    status: int
    body: dict[str, Any]
    server_time: float


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the token elsewhere."""

    def redirect_request(self, *_unused: Any) -> None:
        return None


class Jenkins:
    def __init__(self, options: Mapping[str, Any], deadline: Deadline):
        self._url = options["url"].strip().rstrip("/")
        self._deadline = deadline
        self._pattern = options["agent_pattern"]
        self._outage: str | None = None
        self._public_url: str | None = None
        if not re.match(r"https?://[^/@\s?#]+(/[^\s?#]*)?$", self._url):
            raise InputError("jenkins.url is not a plain URL; write it like https://ci.example, without a login.")
        if self._pattern is not None and not self._pattern.strip("*? "):
            raise InputError("jenkins.agent_pattern would match every agent; give a glob such as slurm-*.")
        if bool(options["username"]) != bool(options["api_token"]):
            raise InputError("jenkins needs both username and api_token, or neither.")
        login = base64.b64encode(f"{options['username']}:{options['api_token']}".encode()).decode()
        self._headers = {"Authorization": f"Basic {login}"} if options["api_token"] else {}
        try:
            tls = ssl.create_default_context(cafile=options["ca_cert"])
        except OSError:
            raise InputError(f"jenkins.ca_cert {options['ca_cert']} is not a readable certificate; check it.") from None
        is_local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
        # A crumb is valid only with the session cookie that came with it.
        self._opener = urllib.request.build_opener(
            _NoRedirects,
            urllib.request.HTTPSHandler(context=tls),
            urllib.request.HTTPCookieProcessor,
            urllib.request.ProxyHandler({} if is_local else None),
        )

    def is_called(self, controller: str) -> bool:
        """jenkins.url may be an internal address. Builds know their controller by the URL in its own settings."""
        if controller == controller_name(self._url):
            return True
        if self._public_url is None:
            self._public_url = str(self._insist_on_access("", "url").get("url") or "")
        return controller == controller_name(self._public_url)

    def status_of(self, build: JenkinsBuild) -> OwnerStatus:
        job = "".join(f"/job/{quote(folder, safe='')}" for folder in build.job.split("/"))
        name = f"Jenkins build {printable(build.job, 100)} #{build.number}"
        try:
            if build.controller and not self.is_called(build.controller):
                return OwnerStatus(
                    UNRESOLVABLE, f"names {name} of another controller, {printable(build.controller, 100)}"
                )
            reply = self._get(f"{job}/{build.number}", "building,inProgress,result,timestamp,duration")
            if reply.status == 200:
                return _status_of_listed_build(name, reply)
            # Jenkins also answers 404 for what this user may not see. Only a visible job proves a build gone.
            if reply.status == 404 and (parent := self._get(job, _HISTORY)).status == 200:
                if isinstance(following := parent.body.get("nextBuildNumber"), int) and build.number < following:
                    return _status_of_discarded_build(name, build.number, parent.body)
            self._insist_on_access("")
        except ActionFailed as failure:
            return OwnerStatus(UNKNOWN, str(failure))
        return OwnerStatus(UNRESOLVABLE, f"names {name}, which Jenkins does not show")

    def may_delete(self, agent: str) -> bool:
        return self._pattern is not None and fnmatchcase(agent, self._pattern)

    def is_idle(self, agent: str) -> bool | None:
        """None if there is no such agent. One that is offline may still be finishing a build."""
        found = self._agent(agent)
        return None if found is None else found.get("idle") is True

    def delete_agent(self, agent: str) -> None:
        is_idle = self.is_idle(agent)
        if is_idle is None:
            return
        if not is_idle:
            raise Spared(f"the Jenkins agent {agent} is running a build")
        issued = self._get("/crumbIssuer", "crumb,crumbRequestField")
        crumb = {issued.body["crumbRequestField"]: issued.body["crumb"]} if "crumb" in issued.body else {}
        reply = self._send("POST", f"/computer/{quote(agent, safe='')}/doDelete", crumb)
        if reply.status >= 400 and reply.status != 404:
            raise ActionFailed(f"Jenkins answered {reply.status} to deleting the agent {agent}; grant Agent/Delete")
        if self._agent(agent) is not None:
            raise ActionFailed(f"the Jenkins agent {agent} is still there after its deletion")

    def _agent(self, agent: str) -> dict[str, Any] | None:
        reply = self._get(f"/computer/{quote(agent, safe='')}", "idle")
        if reply.status == 200:
            return reply.body
        if reply.status != 404:
            raise ActionFailed(f"Jenkins answered {reply.status} about the agent {quoted(agent)}; grant Overall/Read")
        self._insist_on_access("/computer")
        return None

    def _insist_on_access(self, path: str, fields: str = "_class") -> dict[str, Any]:
        status, body, _unused = self._get(path, fields)
        if status != 200:
            raise ActionFailed(f"Jenkins at {self._url} answered {status}; check jenkins.url, username and api_token")
        return body

    def _get(self, path: str, fields: str) -> _Reply:
        # Asking about each of a thousand builds would use up the whole task's time.
        if self._outage:
            raise ActionFailed(self._outage)
        query = f"tree={quote(fields, safe=',')}"
        try:
            return with_retries(lambda: self._send("GET", f"{path}/api/json?{query}", {}), self._deadline)
        except ActionFailed as failure:
            self._outage = str(failure)
            raise

    def _send(self, method: str, path: str, headers: Mapping[str, str]) -> _Reply:
        request = urllib.request.Request(self._url + path, method=method, headers={**self._headers, **headers})

        def exchange() -> tuple[int, bytes, str]:
            try:
                with self._opener.open(request, timeout=_REQUEST_LIMIT + 1) as response:
                    return response.status, response.read(_LARGEST_REPLY), response.headers.get("Date", "")
            except urllib.error.HTTPError as refusal:
                return refusal.code, b"{}", ""

        try:
            status, body, date = self._deadline.start(exchange).result(_REQUEST_LIMIT)
            parsed = dict(json.loads(body)) if method == "GET" else {}
        except (OSError, http.client.HTTPException, ValueError, TypeError) as error:
            cause = printable(getattr(error, "reason", None) or type(error).__name__, 100)
            raise TryAgain(f"Jenkins at {self._url} gave no usable answer ({cause}); check jenkins.url") from None
        if status >= 500 or status == 429:
            raise TryAgain(f"Jenkins at {self._url} answered {status}")
        return _Reply(status, parsed, parse_http_date(date) or time.time())


def _status_of_discarded_build(name: str, number: int, job: Mapping[str, Any]) -> OwnerStatus:
    """Work that is newer than the oldest kept build belongs to a namesake, such as one on another controller."""
    newest, first = _start_times(job.get("builds")), _start_times([job.get("firstBuild")])
    kept = {**newest, **first}
    if not kept and job.keys() & {"builds", "firstBuild"}:
        return OwnerStatus(UNRESOLVABLE, f"names {name}, whose job has kept no build to show when that one ran")
    # An earlier build can be kept for ever. It is passed over where `builds`, the newest 100, shows the whole gap.
    later = [each for each in newest if each > number]
    oldest = min(later) if later and min(newest) < number else min(kept, default=0)
    return OwnerStatus(ENDED, f"{name} has been discarded", absent=True, ended_at=kept.get(oldest))


def _start_times(builds: object) -> dict[int, float]:
    return {
        build["number"]: build["timestamp"] / 1000
        for build in (builds if isinstance(builds, list) else ())
        if isinstance(build, dict) and isinstance(build.get("number"), int) and isinstance(build.get("timestamp"), int)
    }


def _status_of_listed_build(name: str, reply: _Reply) -> OwnerStatus:
    build = reply.body
    # A pipeline has a result before it ends, and `inProgress` covers its post-build steps.
    if build.get("building") is not False or build.get("inProgress") or not build.get("result"):
        return OwnerStatus(ALIVE)
    started, duration = build.get("timestamp"), build.get("duration")
    if not isinstance(started, int) or not isinstance(duration, int) or started <= 0:
        return OwnerStatus(ENDED, f"{name} has ended")
    ended = (started + duration) // 1000
    age = reply.server_time - ended
    evidence = f"{name} has been {printable(build['result'], 20)} for {format_duration(age)}"
    return OwnerStatus(ENDED, evidence, ended_at=ended, age=age, began_at=started // 1000)
