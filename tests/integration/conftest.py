import pytest

from lab.kube import KubeLab
from lab.proxy import FaultProxy
from support.scene import Scene


@pytest.fixture(scope="session")
def still_lab():
    """A real API server with no controllers, in which every state stays as the test set it."""
    with KubeLab(kubelets="none", controllers=False) as lab:
        yield lab


@pytest.fixture(scope="module")
def live_lab():
    """A whole cluster: controllers, scheduler and, as root, real kubelets."""
    with KubeLab() as lab:
        yield lab


@pytest.fixture
def scene(still_lab):
    return Scene(still_lab)


@pytest.fixture
def live(live_lab):
    scene = Scene(live_lab)
    yield scene
    live_lab.api.delete({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": scene.namespace}})


@pytest.fixture
def real(live):
    if live.lab.kubelets != "real":
        pytest.skip("needs real kubelets, which need root")
    return live


@pytest.fixture
def proxy(still_lab):
    with FaultProxy(still_lab) as proxy:
        yield proxy
