"""Instances from EC2."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import ActionFailed, InputError, NoleakError, Spared, TryAgain
from .._core.marks import KEEP, keep_tag
from .._core.packages import require
from .._core.retry import with_retries
from .._core.text import printable, quoted
from .._core.times import parse_http_date
from .addresses import aliases_of, normalized
from .source import Instance, InstanceSource

Json = dict[str, Any]

_NODE_TYPE_TAG = "parallelcluster:node-type"
_EXISTING = ("pending", "running", "stopping", "stopped")
_THROTTLED = ("RequestLimitExceeded", "Throttling", "ThrottlingException")
_VALUES_IN_A_FILTER = 200
# An instance, a network interface, one of its addresses and a public association each have some of these.
_ADDRESS_FIELDS = (
    *("PrivateIpAddress", "PublicIpAddress", "PublicIp", "CarrierIp", "CustomerOwnedIp", "Ipv6Address"),
    *("PrivateDnsName", "PublicDnsName"),
)


class Ec2(InstanceSource):
    option = "ec2"
    batch_size = 500

    def __init__(self, options: Mapping[str, Any], deadline: Deadline, limit: float):
        super().__init__(options, deadline, limit)
        own = options[self.option]
        self._tags = _checked_tags(own["tags"])
        for name in ("region", "profile", "endpoint_url"):
            if own[name] is not None and not own[name].strip():
                raise InputError(f"ec2.{name} is blank, which would select some other account or region; set it.")
        boto3, self._errors = require("boto3"), require("botocore.exceptions")
        # The waits between retries have to end with the run, so they are not left to botocore.
        config = require("botocore.config").Config(retries={"total_max_attempts": 1}, read_timeout=limit + 1)

        def connect() -> Any:
            session = boto3.Session(profile_name=own["profile"], region_name=own["region"])
            return session.client("ec2", endpoint_url=own["endpoint_url"], config=config)

        try:
            self._client = deadline.start(connect).result(limit)
        except (self._errors.BotoCoreError, ValueError, TimeoutError) as error:
            raise InputError(
                f"EC2 cannot be used ({printable(error) or 'no answer'}); check ec2 and the credentials."
            ) from None

    def instances(self) -> Sequence[Instance]:
        filters = {**{f"tag:{name}": [value] for name, value in self._tags.items()}, "instance-state-name": _EXISTING}
        found = {raw["InstanceId"]: (raw, lead) for raw, lead in self._describe(filters)}
        return [_instance(raw, lead) for raw, lead in found.values() if self._tags.items() <= _tags_of(raw).items()]

    def addresses_in_use(self, addresses: Sequence[str]) -> set[str]:
        # Each of EC2's filters sees one kind of address (private-ip-address only the primary one), and a request
        # cannot ask for one filter or another. So the addresses are compared here.
        wanted = set(map(normalized, addresses))
        found = self._describe({"instance-state-name": _EXISTING})
        return {alias for raw, _unused in found for alias in _aliases(raw) & wanted}

    def terminate(self, ids: Sequence[str]) -> None:
        self._call("terminate_instances", InstanceIds=[*ids])

    def remaining(self, ids: Sequence[str]) -> Mapping[str, str]:
        states = {raw["InstanceId"]: raw["State"]["Name"] for raw in self._describe_each("instance-id", ids)}
        # A terminated instance stays listed for about an hour, so one that is missing proves nothing.
        return {
            each: f"EC2 still shows it as {states[each]}" if each in states else "EC2 does not list it at the moment"
            for each in ids
            if states.get(each) not in ("shutting-down", "terminated")
        }

    def _describe_each(self, name: str, values: Sequence[str]) -> Iterator[Json]:
        for start in range(0, len(values), _VALUES_IN_A_FILTER):
            yield from (raw for raw, _unused in self._describe({name: values[start : start + _VALUES_IN_A_FILTER]}))

    def _describe(self, filters: Mapping[str, Sequence[str]]) -> Iterator[tuple[Json, float]]:
        """Each instance, with the seconds by which this machine's clock leads EC2's."""
        request = {
            "Filters": [{"Name": name, "Values": [*values]} for name, values in filters.items()],
            "MaxResults": 1000,
        }
        while True:
            page = with_retries(lambda: self._call("describe_instances", **request), self.deadline)
            if "Reservations" not in page:
                raise NoleakError("EC2's reply has no list of instances; check ec2.endpoint_url")
            their_time = parse_http_date(page["ResponseMetadata"]["HTTPHeaders"].get("date", ""))
            lead = time.time() - their_time if their_time else 0.0
            # The header has only whole seconds, so a small difference is ignored.
            yield from ((raw, lead * (abs(lead) > 5)) for each in page["Reservations"] for raw in each["Instances"])
            if not page.get("NextToken"):
                return
            request["NextToken"] = page["NextToken"]

    def _call(self, operation: str, **request: Any) -> Json:
        try:
            return dict(self.deadline.start(lambda: getattr(self._client, operation)(**request)).result(self.limit))
        except self._errors.ClientError as error:
            code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]["HTTPStatusCode"]
            message = f"EC2 answered {code} ({printable(error.response['Error'].get('Message'), 200)})"
            if code == "OperationNotPermitted":
                raise Spared("it has termination protection") from None
            if code in _THROTTLED or status >= 500:
                raise TryAgain(message, throttled=code in _THROTTLED, maybe_applied=code not in _THROTTLED) from None
            raise ActionFailed(f"{message}; check the credentials and their IAM policy") from None
        except (
            TimeoutError,
            self._errors.ConnectionError,
            self._errors.HTTPClientError,
            require("botocore.parsers").ResponseParserError,
        ) as error:
            raise TryAgain(
                f"EC2 gave no whole answer ({type(error).__name__}); check the network", maybe_applied=True
            ) from None
        except self._errors.BotoCoreError as error:
            raise ActionFailed(f"EC2 cannot be used ({printable(error)}); check the credentials") from None


def _checked_tags(tags: Mapping[str, Any]) -> dict[str, str]:
    if not tags:
        raise InputError(
            'ec2.tags is empty, and empty never means "all"; give the tags that only compute instances have.'
        )
    for name, value in tags.items():
        if not isinstance(value, str) or not value.strip() or not str(name).strip() or set(value) & set("*?"):
            raise InputError(f"ec2.tags has {quoted(name)}: {quoted(value)}; give each tag its exact value, as text.")
    return dict(tags)


def _tags_of(raw: Json) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in raw.get("Tags") or ()}


def _aliases(raw: Json) -> frozenset[str]:
    parts = [raw]
    for card in raw.get("NetworkInterfaces") or ():
        parts += [card, *(card.get("PrivateIpAddresses") or ()), *(card.get("Ipv6Addresses") or ())]
    parts += [part["Association"] for part in parts if part.get("Association")]
    return aliases_of(raw["InstanceId"], *(part.get(field) for part in parts for field in _ADDRESS_FIELDS))


def _instance(raw: Json, lead: float) -> Instance:
    tags = _tags_of(raw)
    return Instance(
        raw["InstanceId"],
        _aliases(raw),
        raw["LaunchTime"].timestamp() + lead if raw.get("LaunchTime") else None,
        raw["State"]["Name"] in ("pending", "running"),
        keep_tag(tags, KEEP),
        tags.get(_NODE_TYPE_TAG, "Compute") != "Compute",
    )
