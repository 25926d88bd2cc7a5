"""Debian's OpenSSH and sudo, unpacked for this machine's release."""

from pathlib import Path

from lab import debian
from lab.cache import cached

PACKAGES = ("openssh-server", "openssh-client", "openssh-sftp-server", "sudo")
# Only those that a minimal Debian may lack. The rest are the machine's own.
LIBRARIES = r"^lib(wrap|nsl|tirpc|krb5|gssapi|k5crypto|keyutils|com-err|apparmor|wtmpdb|sqlite|ssl)"


def tree() -> Path:
    return cached("ssh", (debian.host_suite(), PACKAGES, LIBRARIES), _build)


def _build(prefix: Path) -> None:
    debian.unpack(PACKAGES, prefix, dependencies=LIBRARIES)
    # No setuid program may lie about in the cache. A lab makes its own copy of sudo.
    for program in ("usr/bin/sudo", "usr/lib/openssh/ssh-keysign"):
        (prefix / program).chmod(0o755)
