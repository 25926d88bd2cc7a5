from demo.pods import Freed, Spared
from demo.story import Story
from lab import objects
from lab.kube import KubeLab
from lab.wait import until
from support.scene import Scene

GANG = "scheduling.x-k8s.io/gang-id"


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="rl")
    # Suspended until its workers exist: a member that is younger than its leader's end belongs to a later run.
    orchestrator = objects.job(scene.namespace, "grpo-orch", labels={GANG: "grpo"}, exit_code=1)
    orchestrator["spec"]["suspend"] = True
    crashed = lab.api.create(orchestrator)
    scene.job("ppo-orch", labels={GANG: "ppo"})

    def workers(gang_id: str) -> list[objects.Object]:
        return [scene.pod(f"{gang_id}-{part}", gpus=4, labels={GANG: gang_id}) for part in ("train", "roll")]

    leaked, busy = workers("grpo"), workers("ppo")
    scene.await_running(len(leaked) + len(busy) + 1)
    lab.api.patch(crashed, {"spec": {"suspend": False}})
    until(lambda: "Failed" in (c["type"] for c in lab.api.get(crashed)["status"].get("conditions", ())), "the crash")
    (record,) = scene.pods("job-name=grpo-orch")
    return Story(
        "A gang's orchestrator crashed, and only a label ties its workers to it",
        freed=[Freed(scene, pod, "leader_ended") for pod in leaked],
        spared=[
            *(Spared(scene, pod, "the leader of its gang, ppo-orch, still runs") for pod in busy),
            Spared(scene, record, "the crashed orchestrator holds nothing, and has the logs"),
        ],
    )
