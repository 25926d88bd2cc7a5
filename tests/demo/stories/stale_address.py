from demo.nodes import Addressed, Reset
from demo.story import Story
from lab.slurm import SlurmLab
from lab.wait import until

ADDRESS = "127.0.2.1"


def plant(slurm: SlurmLab) -> Story:
    slurm.power_up("cloud-2", ADDRESS)
    job = slurm.submit("--partition=cloud", "--nodelist=cloud-2")
    until(lambda: slurm.job_state(job) == "RUNNING", "the job to run")
    slurm.run("scontrol", "update", "NodeName=cloud-1", f"NodeAddr={ADDRESS}", "NodeHostName=ip-old")
    return Story(
        "A Slurm cloud node is powered down and has kept its address, which the cloud has given to another",
        freed=[Reset(slurm, "cloud-1")],
        spared=[Addressed(slurm, "cloud-2", "it has the same address, but is up and runs a job")],
    )
