from demo.pods import Freed, Spared
from demo.story import Story
from lab import objects
from lab.kube import KubeLab
from lab.wait import until
from support.scene import Scene


def plant(lab: KubeLab) -> Story:
    scene = Scene(lab, prefix="train")
    # Suspended until its workers exist: a pod that is younger than its owner's end belongs to a later run.
    launcher = objects.job(scene.namespace, "bert", exit_code=1)
    launcher["spec"]["suspend"] = True
    failed, running = lab.api.create(launcher), scene.job("llama")

    def workers(job: objects.Object) -> list[objects.Object]:
        owner = objects.owner_reference(job, controller=False)
        return [scene.pod(f"{owner['name']}-worker-{rank}", gpus=8, owners=[owner]) for rank in range(2)]

    leaked, busy = workers(failed), workers(running)
    scene.await_running(len(leaked) + len(busy) + 1)
    lab.api.patch(failed, {"spec": {"suspend": False}})
    until(lambda: "Failed" in (c["type"] for c in lab.api.get(failed)["status"].get("conditions", ())), "bert to fail")
    (record,) = scene.pods("job-name=bert")
    return Story(
        "A training Job failed, and its workers run on",
        freed=[Freed(scene, pod, "owner_finished") for pod in leaked],
        spared=[
            *(Spared(scene, pod, "its Job, llama, still runs") for pod in busy),
            Spared(scene, record, "the failed launcher holds nothing, and has the logs"),
        ],
    )
