"""What each release promised: one folder for each version, written by `make release-snapshot`. Never edit one."""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.yml"))
# Their roles have no rights for the kinds that 0.3.0 added.
BEFORE_THE_NEWER_KINDS = [release for release in RELEASES if release.name in ("0.1.0", "0.2.0")]
