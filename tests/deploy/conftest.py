import pytest

from tests.deploy.kubernetes import ApiServer, install_tools


@pytest.fixture(scope="session")
async def kubernetes_tools():
    await install_tools()


@pytest.fixture(scope="session")
async def cluster_api(kubernetes_tools, tmp_path_factory):
    server = ApiServer(tmp_path_factory.mktemp("kubernetes"))
    try:
        yield await server.start()
    finally:
        await server.stop()
