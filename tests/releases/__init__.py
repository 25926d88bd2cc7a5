"""What each release promised: one folder for each version, written by `make release-snapshot`. Never edit one."""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.yml"))
