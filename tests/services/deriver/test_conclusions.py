"""Reading conclusions through the API."""

from tests.harness.api import refused
from tests.harness.deriver_scripts import on, tell


async def test_getting_and_listing_conclusions_keep_to_their_limits(api):
    await tell(api, "ada", "I keep bees.", on(1), session="one")
    await tell(api, "ada", "I play the tuba.", on(6), session="two")
    bees, tuba = await api.beliefs("ada")

    for limits in ({"sessions": {"session_ids": ["one"]}}, {"as_of": on(3)}):
        assert await api.believed("ada", limits=limits) == [bees.content]
        assert (await api.GetConclusion(conclusion_id=bees.id, limits=limits)).conclusion.sources
        with refused("CONCLUSION_NOT_FOUND"):
            await api.GetConclusion(conclusion_id=tuba.id, limits=limits)
    assert await api.believed("ada", limits={"sessions": {}}) == []
