"""Runs two conversations through Hermes Agent's Honcho plugin, as the agent would.

It runs in Hermes's own environment, and prints what the plugin gave back as a line of JSON.
The plugin works in threads and swallows errors, so this waits on what the server holds.
"""

import json
import os
import time
from pathlib import Path

import httpx
from plugins.memory import load_memory_provider

SETTINGS = json.loads((Path(os.environ["HERMES_HOME"]) / "honcho.json").read_text())
SERVER = httpx.Client(base_url=f"{SETTINGS['baseUrl']}/v3/workspaces/{SETTINGS['workspace']}")


def until(check):
    give_up = time.monotonic() + 60
    while not (result := check()):
        assert time.monotonic() < give_up, "the plugin's work never arrived"
        time.sleep(0.1)
    return result


def settled():
    status = SERVER.get("/queue/status").json()
    return status["completed_work_units"] == status["total_work_units"]


def start(chat):
    provider = load_memory_provider("honcho")
    assert provider.is_available()
    provider.initialize(chat, platform="cli", gateway_session_key=chat)
    provider._init_thread.join()
    return provider


def turn(provider, chat, number, said, answered):
    provider.on_turn_start(number, said)
    recalled = provider.prefetch(said)
    provider.sync_turn(said, answered)
    provider.queue_prefetch(said)
    until(lambda: answered in SERVER.post(f"/sessions/{chat}/messages/list").text)
    until(settled)
    return recalled


def finish(provider):
    provider.on_session_end([])
    provider.shutdown()


def use_tools(provider):
    def call(name, **arguments):
        return json.loads(provider.handle_tool_call(f"honcho_{name}", arguments))

    return {
        "offered": [schema["name"] for schema in provider.get_tool_schemas()],
        "conclude": call("conclude", conclusion="Ada is allergic to walnuts."),
        "conclusions": call("conclude", list=True),
        "set_profile": call("profile", card=["Name: Ada"]),
        "profile": call("profile"),
        "search": call("search", query="bees"),
        "context": call("context"),
        "reasoning": call("reasoning", query="What does Ada keep on the roof?"),
    }


if __name__ == "__main__":
    first = start("monday")
    turn(first, "monday", 1, "I keep bees on the roof.", "That sounds lovely.")
    finish(first)
    second = start("tuesday")
    recalled = [
        turn(second, "tuesday", 1, "What should I do this weekend?", "Let me think."),
        turn(second, "tuesday", 2, "Any ideas for the weekend, then?", "Look at the hives."),
    ]
    tools = use_tools(second)
    finish(second)
    print(json.dumps({"recalled": "\n".join(recalled), **tools}))
