"""Handles each hook event. Claude Code and Codex use the same fields."""

import re
import sys

from peerage_hermes.api import Failure, Json
from peerage_hermes.writes import legal_id
from peerage_hooks.briefings import Briefings
from peerage_hooks.delivery import store
from peerage_hooks.projects import project_at
from peerage_hooks.settings import Settings

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")

# A slash command, or a prompt that the agent's own program wrote.
_NOT_SPEECH = re.compile(r"\s*(/[\w:-]+(\s|$)|<(task-notification|command-|local-command-|bash-))")
# Claude Code's other sources are its timers and notifications. "sdk" is `claude -p`.
_TYPED = ("user", "sdk")


def answer(settings: Settings, event: Json) -> Json:
    name, session = event["hook_event_name"], legal_id(f"{settings.agent}:{event['session_id']}")
    # A subagent's prompt is written by a model.
    if name not in EVENTS or event.get("agent_id"):
        return {}
    project = project_at(event["cwd"])
    if name == "Stop":
        store(settings, session, project, reply=event.get("last_assistant_message") or "")
        return {}
    briefings = Briefings(settings, session)
    if name == "SessionStart":
        return _start(briefings, project, resumed=event.get("source") == "resume")
    if _NOT_SPEECH.match(prompt := event["prompt"]) or event.get("source", "user") not in _TYPED:
        return {}
    try:
        return _context(name, briefings.new_lines(prompt, project))
    except Failure as failure:
        print(f"Peerage recalled nothing for this prompt. {failure}", file=sys.stderr)
        return {}
    finally:
        # Not at Stop, which does not come when the user interrupts the agent.
        store(settings, session, project, prompt=prompt)


def _start(briefings: Briefings, project: str, *, resumed: bool) -> Json:
    if not resumed:
        briefings.reset()
    try:
        return _context("SessionStart", briefings.new_lines("", project))
    except Failure as failure:
        return {"systemMessage": f"Peerage recalled nothing at the start. {failure}"}


def _context(event: str, text: str) -> Json:
    added = {"hookEventName": event, "additionalContext": text}
    return {"hookSpecificOutput": added} if text else {}
