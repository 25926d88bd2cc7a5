"""Fleets for the modules that act on what the operator names."""

from chaos.kube_fleet import GANG, KubeFleet
from lab import objects
from support.daemonsets import daemonset
from support.scene import OWNER


class GangFleet(KubeFleet):
    module = "gang_teardown"

    def _plant(self, random):
        self.options = {"namespace": self.scene.namespace, "gang_id": "run"}
        self.victim = self.leak(self.scene.pod("victim", gpus=1, labels={GANG: "run"}))
        self.live(self.scene.pod("run-orch", labels={GANG: "run"}))
        for gang, mark in (("run", self.leak), ("run2", self.live)):
            job = mark(self.scene.job(f"{gang}-train", labels={GANG: gang}))
            for rank in range(random.randrange(1, 4)):
                owner = {**objects.owner_reference(job), "blockOwnerDeletion": True}
                mark(self.scene.pod(f"{gang}-rank-{rank}", gpus=1, owners=[owner]))


class FinalizedFleet(KubeFleet):
    """One owner has declared its end. What other owners have left is not this run's to touch."""

    def _plant(self, random):
        self.options = {"namespaces": [self.scene.namespace], "owner": "run:ci/7", "live_runs": {"ci": ["live"]}}
        self.victim = self.leak(self.scene.pod("victim", gpus=1, annotations={OWNER: "run:ci/7"}))
        self.live(self.scene.pod("of-another", gpus=1, annotations={OWNER: "run:ci/70"}))
        job = self.leak(self.scene.job("own", annotations={OWNER: "run:ci/7"}))
        self.leak(self.scene.pod("own-0", owners=[{**objects.owner_reference(job), "blockOwnerDeletion": True}]))


class DaemonSetFleet(KubeFleet):
    """A redeploy by name, in which the definition counts as live work. No DaemonSet controller runs."""

    module = "daemonset_redeploy"

    def _plant(self, random):
        helper = {"role": "helper"}
        self.options = {"namespace": self.scene.namespace, "name": "validator", "state": "redeployed", "wait": False}
        self.options.update(grace_period=0, auxiliary_pods=[{"label_selector": "role=helper"}])
        self.victim = self.leak(self.scene.pod("victim", gpus=1, labels=helper))
        self.live(self.scene.pod("bystander"))
        validator, other = (self.api.create(daemonset(self.scene.namespace, name)) for name in ("validator", "other"))
        for number in range(random.randrange(1, 4)):
            self.leak(self.scene.pod(f"validator-{number}", owners=[validator]))
            self.live(self.scene.pod(f"other-{number}", owners=[other], labels=helper))
        self.truth.live["the definition"] = lambda: (self.api.get(validator) or {}).get("spec") != validator["spec"]
