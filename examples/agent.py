"""A whole agent loop: context, model, tool call, write back, and compaction at half the window.

peerage up
python examples/agent.py http://127.0.0.1:11434/v1 MODEL
"""

import argparse
import json
import os
import sys
from typing import Any

import openai

import peerage

SYSTEM = "You are a helpful assistant. Call query_user_context when you need the user's history."
TOOL: Any = {
    "type": "function",
    "function": {
        "name": "query_user_context",
        "description": "Ask long-term memory a question about the user.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string"}},
            "required": ["query"],
        },
    },
}
MOST_TOOL_ROUNDS = 3


def reply_to(turns: list[Any], llm: openai.OpenAI, model: str, user: peerage.Peer) -> str:
    turns = [{"role": "system", "content": SYSTEM}, *turns]
    for _ in range(MOST_TOOL_ROUNDS):
        completion = llm.chat.completions.create(model=model, messages=turns, tools=[TOOL])
        reply = completion.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        turns.append(reply.model_dump(exclude_none=True))
        for call in turns[-1]["tool_calls"]:
            answer = user.chat(json.loads(call["function"]["arguments"])["query"])
            turns.append({"role": "tool", "tool_call_id": call["id"], "content": answer.text})
    return llm.chat.completions.create(model=model, messages=turns).choices[0].message.content or ""


def main() -> None:
    parser = argparse.ArgumentParser(description="Chat with an agent that remembers.")
    parser.add_argument("base_url", help="an OpenAI-compatible endpoint; the key is LLM_API_KEY")
    parser.add_argument("model")
    parser.add_argument("--session", default="agent")
    parser.add_argument("--window", type=int, default=8000, help="the model's window, in tokens")
    options = parser.parse_args()

    llm = openai.OpenAI(base_url=options.base_url, api_key=os.environ.get("LLM_API_KEY", "none"))
    with peerage.Client() as client:
        user, agent = client.peer("user"), client.peer("agent")
        session = client.session(options.session)
        for line in filter(None, map(str.strip, sys.stdin)):
            session.add_messages(user.message(line))
            context = session.context(tokens=options.window * 3 // 4, about=user, query=line)
            reply = reply_to(context.to_openai(assistant=agent), llm, options.model, user)
            print(reply, flush=True)
            session.add_messages(agent.message(reply, learn=False))
            if context.token_count > options.window // 2:
                session.compact(keep=2)  # The next context starts from this summary.


if __name__ == "__main__":
    main()
