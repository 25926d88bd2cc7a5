"""These tests use the cluster that Molecule's kind scenario has made. `make test-kind` runs them."""

import os
from pathlib import Path

import pytest

from support import collection_image, custom_kinds
from support.kind_cluster import KindCluster

# The names in the examples, which therefore run with their own `image` lines.
IMAGES = ("registry.example.com/noleak:0.3.2", "example.com/trainer:1.0")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if not (kubeconfig := os.environ.get("NOLEAK_KIND_KUBECONFIG")):
        pytest.fail("These tests need the cluster of the kind scenario; run them with `make test-kind`.", pytrace=False)
    folder = tmp_path_factory.mktemp("kind")
    cluster = KindCluster(Path(kubeconfig), folder)
    # First, because the garbage collector looks for new kinds only twice a minute.
    custom_kinds.install(cluster.api, [custom_kinds.KINDS["JobSet"]])
    collection_image.write(folder / "image.tar", IMAGES)
    cluster.load_image(folder / "image.tar")
    (folder / "image.tar").unlink()
    yield cluster
    cluster.api.close()
