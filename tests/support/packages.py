"""Other versions of the packages that the collection depends on, to put ahead of those in the environment."""

import subprocess
import sys
from pathlib import Path

from lab.cache import cached
from support.running import BIN

# From before the rewrite of the client in 36. Its other dependencies come from the environment.
OLD_CLIENT = ("kubernetes==29.0.0", "urllib3==1.26.20", "google-auth==2.26.2", "cachetools==5.5.2", "rsa==4.9")
OLD_CLIENT += ("pyasn1==0.6.1", "pyasn1-modules==0.4.1", "oauthlib==3.2.2", "requests-oauthlib==2.0.0", "six==1.17.0")


def installed(*pins: str) -> Path:
    """A folder with exactly `pins` and none of their dependencies, for NOLEAK_TEST_PACKAGES or PYTHONPATH."""

    def install(folder: Path) -> None:
        options = ["--quiet", "--no-deps", "--compile-bytecode", "--python", sys.executable, "--target", str(folder)]
        subprocess.run([str(BIN / "uv"), "pip", "install", *options, *pins], check=True)

    return cached(pins[0].partition("==")[0], (sys.version_info[:2], pins), install)
