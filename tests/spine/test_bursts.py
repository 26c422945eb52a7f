import asyncio
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from peerage_runtime.traffic import GiveWay, Traffic

NOW = datetime(2025, 1, 1, tzinfo=UTC)


class Writer:
    """Workspace 1, writing on a clock of its own."""

    def __init__(self):
        self.now = 0
        self.traffic = Traffic(lambda: self.now)

    def write(self, seconds, busy_share):
        for _ in range(seconds * 100):
            self.now += 0.01
            self.traffic.note_write(1, 0.01 * busy_share)
        return self

    def puts_off(self, workspace=1, hurried=False, waited=0):
        times = {"claimed_at": NOW, "opened_at": NOW - timedelta(seconds=waited)}
        try:
            self.traffic.give_way(SimpleNamespace(workspace=workspace, hurried=hurried, **times))
        except GiveWay:
            return True
        return False


def test_a_burst_puts_off_only_its_own_work_that_nobody_waits_for():
    writer = Writer().write(5, busy_share=1)

    assert writer.puts_off()
    assert not writer.puts_off(workspace=2)
    assert not writer.puts_off(hurried=True)
    assert not writer.puts_off(waited=61)


def test_light_writing_and_writing_without_end_are_no_burst():
    assert not Writer().write(5, busy_share=0.1).puts_off()
    assert not Writer().write(70, busy_share=1).puts_off()


def test_a_burst_ends_with_its_writes():
    writer = Writer().write(5, busy_share=1)
    writer.now += 2

    assert not writer.puts_off()


async def test_a_session_is_remembered_while_its_workspace_is_flooded(api):
    async def flood(number, flooding):
        for _ in range(20):
            await api.say(f"flood{number}", "bot", "Okay.")
        flooding.set()
        while not done.is_set():
            await api.say(f"flood{number}", "bot", "Okay.")

    done, flooding = asyncio.Event(), asyncio.Event()
    writers = asyncio.gather(*(flood(number, flooding) for number in range(8)))
    await flooding.wait()
    written = await api.say("live", "ada", *(f"I own {n} goats." for n in range(2, 22)))
    waited = await api.WaitForMemory(write_token=written.write_token, timeout_seconds=45)
    done.set()
    await writers

    assert waited.ready
    assert len(await api.believed("ada")) == 20
