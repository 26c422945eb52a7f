import pytest


@pytest.fixture
async def ada(model_api):
    """A workspace with a scripted model, in which ada has said a little."""
    await model_api.say("s", "ada", "I live in Oslo.", "I keep bees.")
    await model_api.settle()
    return model_api
