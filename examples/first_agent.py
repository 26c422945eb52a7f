"""A small agent that remembers. Start it with `python -i first_agent.py`, then call `chat`."""

import os
from typing import Any

import openai

import peerage

client = peerage.Client()
ada = client.peer("ada")
assistant = client.peer("assistant")


def chat(session_id: str, text: str) -> None:
    session = client.session(session_id)
    session.add_messages(ada.message(text))  # 1. Store what the user said.
    context = session.context(tokens=2000, about=ada)  # 2. Get memory and the latest messages.
    reply = ask_model(context.to_openai(assistant=assistant))  # 3. Call your model.
    session.add_messages(assistant.message(reply))  # 4. Store its reply.
    print(reply)


def ask_model(messages: list[Any]) -> str:
    """Your own model call goes here. With no model, it prints what a model would be sent."""
    if "LLM_BASE_URL" not in os.environ:
        for message in messages:
            print(f"[{message['role']}] {message['content']}")
        return "(A model would reply here.)"
    key = os.environ.get("LLM_API_KEY", "none")
    llm = openai.OpenAI(base_url=os.environ["LLM_BASE_URL"], api_key=key)
    completion = llm.chat.completions.create(model=os.environ["LLM_MODEL"], messages=messages)
    return completion.choices[0].message.content or ""
