"""Start a throw-away cluster, plant leaks beside live work, clean up twice, and check the outcome."""

import argparse
import signal
import sys

from demo.show import heading, show
from lab.errors import LabError
from lab.kube import KubeLab


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--kubelets", choices=("auto", "real", "stand-in"), default="auto")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(line_buffering=True)
    heading("Starting a cluster (the first run downloads Kubernetes)")
    try:
        with KubeLab(kubelets=options.kubelets) as lab:
            print(f"{lab.server}: {len(lab.nodes)} nodes with {lab.kubelets} kubelets and {lab.gpus} fake GPUs each.")
            faults = show(lab)
    except (LabError, TimeoutError) as error:
        faults = [str(error)]
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    heading("The cluster is stopped")
    for fault in faults:
        print(f"FAILED: {fault}", file=sys.stderr)
    if not faults:
        print("Every leak without a keep mark was freed, and all live work was spared.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
