"""A throw-away stand-in for EC2: moto's server, behind a front that can inject faults."""

import contextlib
import os
import sys
from collections.abc import Mapping

import boto3
import botocore.config
import botocore.session
import urllib3

from lab.base import Lab
from lab.daemons import Daemons
from lab.ec2_front import Ec2Front, Rule
from lab.errors import LabError

CREDENTIAL = "lab"
IMAGE = "ami-12345678"


class Ec2Lab(Lab):
    """The server runs inside a `with` block. `client` and the helpers go straight to moto: no fault, no log entry."""

    region = "us-east-1"

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        daemons = Daemons()
        cleanup.callback(daemons.stop)
        daemons.start("moto", [sys.executable, "-B", "-m", "lab.moto_server"])
        daemons.wait_for((daemons.dir / "port").exists, "moto")
        self._moto = f"http://127.0.0.1:{(daemons.dir / 'port').read_text()}"
        self.client = cleanup.enter_context(contextlib.closing(self._connect()))
        self._front = Ec2Front(self._moto)
        cleanup.callback(self._front.stop)
        self.endpoint = f"http://127.0.0.1:{self._front.server_port}"
        self.requests = self._front.requests

    def env(self) -> dict[str, str]:
        """This process's environment, without anything that could lead a client to a real account."""
        kept = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("AWS_", "EC2_", "BOTO_")) and not key.lower().endswith("_proxy")
        }
        return kept | {
            "AWS_ACCESS_KEY_ID": CREDENTIAL,
            "AWS_SECRET_ACCESS_KEY": CREDENTIAL,
            "AWS_DEFAULT_REGION": self.region,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
        }

    def launch(
        self,
        address: str | None = None,
        tags: Mapping[str, str] | None = None,
        count: int = 1,
        instance_type: str = "g5.xlarge",
        protected: bool = False,
        age: float = 0,
    ) -> list[str]:
        """Start instances in one reservation, as if that had been done `age` seconds ago."""
        if address and count != 1:
            raise LabError("an address belongs to one instance; launch again to reuse it")
        options: dict[str, object] = {"PrivateIpAddress": address} if address else {}
        if tags:
            pairs = [{"Key": key, "Value": value} for key, value in tags.items()]
            options["TagSpecifications"] = [{"ResourceType": "instance", "Tags": pairs}]
        reservation = self.client.run_instances(
            ImageId=IMAGE,
            InstanceType=instance_type,
            MinCount=count,
            MaxCount=count,
            **options,
        )
        instances = [instance["InstanceId"] for instance in reservation["Instances"]]
        for instance in instances if protected else ():  # moto ignores this attribute at launch.
            self.client.modify_instance_attribute(InstanceId=instance, DisableApiTermination={"Value": True})
        if age:
            self._control("backdate", region=self.region, instances=instances, seconds=age)
        return instances

    def state(self, instance: str) -> str:
        return self.client.describe_instances(InstanceIds=[instance])["Reservations"][0]["Instances"][0]["State"][
            "Name"
        ]

    def inject(self, action: str | None = None, **effects) -> Rule:
        """Add a Rule. Of the rules that claim a request, the oldest applies; later ones do not count it."""
        self._front.rules.append(rule := Rule(action, **effects))
        return rule

    def clear(self) -> None:
        """Forget the rules and the log."""
        self._front.rules.clear()
        self.requests.clear()

    def reset(self) -> None:
        """Forget the instances too."""
        self.clear()
        self._control("reset")

    def _connect(self):
        # Each tuple is (key in the config file, variable, default, converter): none of the user's settings apply.
        ignored = {"profile": None, "config_file": os.devnull, "credentials_file": os.devnull}
        core = botocore.session.Session({name: (None, None, value, None) for name, value in ignored.items()})
        session = boto3.Session(CREDENTIAL, CREDENTIAL, region_name=self.region, botocore_session=core)
        # The defaults mode "auto" would ask the metadata service for the region.
        config = botocore.config.Config(
            proxies={}, retries={"total_max_attempts": 1}, defaults_mode="legacy", read_timeout=600
        )
        return session.client("ec2", endpoint_url=self._moto, config=config)

    def _control(self, what: str, **arguments: object) -> None:
        reply = urllib3.request("POST", f"{self._moto}/lab/{what}", json=arguments, retries=False)
        if reply.status != 204:
            raise LabError(f"moto answered {what} with status {reply.status}")
