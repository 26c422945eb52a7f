import pytest

import peerage


@pytest.fixture
def client(stack, api):
    with peerage.Client(stack.grpc_address, workspace=api.workspace, api_key="") as client:
        yield client


@pytest.fixture
async def aio(stack, api):
    async with peerage.AsyncClient(stack.grpc_address, workspace=api.workspace, api_key="") as aio:
        yield aio
