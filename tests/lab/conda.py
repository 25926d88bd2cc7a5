"""Programs from conda-forge, without conda."""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab.errors import LabError


def install(specs: Sequence[str], prefix: Path) -> None:
    import rattler  # Slow to import, and not needed once the cache is filled.

    async def solve_and_install(downloads: Path) -> None:
        packages = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, prefix, cache_dir=downloads / "packages", show_progress=False)

    with tempfile.TemporaryDirectory(dir=prefix) as downloads:
        try:
            asyncio.run(solve_and_install(Path(downloads)))
        except Exception as error:  # rattler's exceptions have no base class of their own.
            raise LabError(f"cannot fetch {', '.join(specs)} from conda-forge: {error}") from error
