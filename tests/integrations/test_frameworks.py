"""LangChain, LangGraph and the OpenAI Agents SDK themselves, on a scripted model."""

import asyncio
import socket

import agents
import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from openai import AsyncOpenAI
from pydantic import BaseModel

from peerage import langchain, openai_agents
from tests.harness.keys import SECRET, signed
from tests.harness.programs import dead_address

pytestmark = pytest.mark.slow

FACT, ASK = "I am allergic to peanuts.", "Book somewhere for dinner?"
ECHO = "I am allergic to peanuts, as we know."


class NoParameters(BaseModel):
    pass


def weather() -> str:
    """Tells the weather."""
    return "Rain."


def chat_model(model):
    return ChatOpenAI(model="scripted", base_url=model.url, api_key="none")


def langchain_agent(how):
    async def turn(model, text, user="ada", **options):
        memory = langchain.PeerageMemory(lambda context: context["user"], **options)
        agent = create_agent(chat_model(model), [weather], middleware=[memory])
        given = {"input": {"messages": text}, "context": {"user": user}}
        streamed = {**given, "stream_mode": ["messages", "values"]}
        match how:
            case "sync":
                state = await asyncio.to_thread(agent.invoke, **given)
            case "async":
                state = await agent.ainvoke(**given)
            case "streamed":
                state = (await asyncio.to_thread(lambda: list(agent.stream(**streamed))))[-1][1]
            case "async streamed":
                state = [step async for step in agent.astream(**streamed)][-1][1]
        assert "memory-context" not in str(state)
        return state["messages"][-1].text

    return turn


def openai_agent(model, **fields):
    client = AsyncOpenAI(base_url=model.url, api_key="none")
    chat = agents.OpenAIChatCompletionsModel("scripted", client)
    return agents.Agent(**{"name": "Hal", "model": chat, **fields})


def run_with(memory, **settings):
    config = agents.RunConfig(
        call_model_input_filter=memory.brief, tracing_disabled=True, **settings
    )
    return {"hooks": memory, "run_config": config}


def openai_runner(how):
    async def turn(model, text, user="ada", **options):
        memory = openai_agents.PeerageMemory(lambda context: context["user"], **options)
        agent = openai_agent(model, tools=[agents.function_tool(weather)])
        given = {"context": {"user": user}, **run_with(memory)}
        match how:
            case "sync":
                result = await asyncio.to_thread(agents.Runner.run_sync, agent, text, **given)
            case "async":
                result = await agents.Runner.run(agent, text, **given)
            case "streamed":
                result = agents.Runner.run_streamed(agent, text, **given)
                assert [event async for event in result.stream_events()]
        assert "memory-context" not in str(result.to_input_list())
        return result.final_output

    return turn


WAYS = {
    **{
        f"langchain {how}": langchain_agent(how)
        for how in ("sync", "async", "streamed", "async streamed")
    },
    **{f"openai {how}": openai_runner(how) for how in ("sync", "async", "streamed")},
}
every_way = pytest.mark.parametrize("turn", WAYS.values(), ids=WAYS)
each_framework = pytest.mark.parametrize("turn", [WAYS["langchain async"], WAYS["openai async"]])


@pytest.fixture
def aimed(stack, api):
    return {"url": stack.grpc_address, "workspace": api.workspace, "api_key": "", "timeout": 60}


async def stored(api, session):
    return [(m.peer_id, m.content) for m in (await api.ListMessages(session_id=session)).messages]


async def chats(api):
    return sorted([await stored(api, s.id) for s in (await api.ListSessions()).sessions])


@every_way
async def test_a_fact_reaches_the_next_conversation_once_and_is_not_learned_again(
    turn, parrot, api, aimed
):
    await turn(parrot, FACT, session="first", **aimed)
    await api.settle()
    parrot.calls.clear()
    assert await turn(parrot, ASK, session="second", **aimed) == ECHO
    await api.settle()

    before_tool, after_tool = (call.body["messages"] for call in parrot.calls)
    assert str(after_tool).count("peanuts") == 1
    assert after_tool[:2] == before_tool
    assert [m["role"] for m in before_tool] == ["user", "user"]
    assert before_tool[0]["content"].startswith("<memory-context>")
    assert await stored(api, "second") == [("ada", ASK), ("assistant", ECHO)]
    (belief,) = await api.beliefs("ada")
    assert [source.session_id for source in belief.sources] == ["first"]
    assert await api.believed("assistant") == []


@each_framework
async def test_one_user_is_told_nothing_of_another(turn, parrot, api, aimed):
    await turn(parrot, FACT, **aimed)
    await api.settle()
    assert await turn(parrot, ASK, user="bo", **aimed) == "Noted."
    assert len((await api.ListSessions()).sessions) == 2


@each_framework
async def test_a_peers_own_key_is_enough(turn, parrot, start_stack, caplog):
    stack = await start_stack(auth_secret=SECRET)
    admin = stack.api(key=signed(ad=True))
    await admin.EnsurePeer(peer_id="ada")
    key = signed(w=admin.workspace, p="ada")
    aimed = {"url": stack.grpc_address, "workspace": admin.workspace, "api_key": key, "timeout": 60}
    await turn(parrot, FACT, **aimed)
    await admin.settle()
    assert await turn(parrot, ASK, **aimed) == ECHO
    assert "Peerage" not in caplog.text


@each_framework
async def test_history_is_stored_once_and_an_edited_turn_is_retired(turn, parrot, api, aimed):
    opening = [{"role": "user", "content": ASK}, {"role": "assistant", "content": "Noted."}]
    await turn(parrot, ASK, **aimed)
    for text in (FACT, "I eat anything.", "I eat anything."):
        history = [*opening, {"role": "user", "content": text}]
        assert await turn(parrot, history, **aimed) == "Noted."
        await api.settle()

    noted = ("assistant", "Noted.")
    assert await chats(api) == [[("ada", ASK), noted, ("ada", "I eat anything."), noted]]


@each_framework
async def test_a_regenerated_reply_replaces_the_one_before(turn, own_model, api, aimed):
    own_model.otherwise = lambda _: f"Reply {len(own_model.calls)}."
    for _ in range(2):
        await turn(own_model, FACT, **aimed)
        await api.settle()

    assert await chats(api) == [[("ada", FACT), ("assistant", "Reply 2.")]]


@each_framework
async def test_an_agent_goes_on_when_memory_is_down_or_hangs(turn, parrot, caplog):
    with dead_address() as dead, socket.create_server(("127.0.0.1", 0)) as silent:
        for url in (dead, f"127.0.0.1:{silent.getsockname()[1]}"):
            caplog.clear()
            assert await turn(parrot, FACT, url=url, api_key="", timeout=0.1) == "Noted."
            assert "Nothing is recalled" in caplog.text
            assert " stored." in caplog.text


async def test_a_graph_of_your_own_stores_each_turn_of_its_thread_once(parrot, api, aimed):
    memory, model = langchain.PeerageMemory("ada", **aimed), chat_model(parrot)

    def answer(state):
        return {"messages": [model.invoke(memory.briefed(state["messages"]))]}

    builder = StateGraph(MessagesState).add_sequence([answer, ("store", memory.after_agent)])
    graph = builder.add_edge(START, "answer").compile(InMemorySaver())
    for thread, text in (("a/1", FACT), ("b", "Yes"), ("b", "Yes")):
        state = await graph.ainvoke({"messages": [text]}, {"configurable": {"thread_id": thread}})
        await api.settle()

    second = [("ada", "Yes"), ("assistant", ECHO)] * 2
    assert await chats(api) == [[("ada", FACT), ("assistant", "Noted.")], second]
    assert "memory-context" not in str(state)


async def test_langchains_own_summary_is_not_taken_for_the_users_words(parrot, api, aimed):
    agent = create_agent(chat_model(parrot), middleware=[langchain.PeerageMemory("ada", **aimed)])
    summary = HumanMessage(FACT, additional_kwargs={"lc_source": "summarization"})
    await agent.ainvoke({"messages": [ASK, summary]})
    assert await chats(api) == [[("ada", ASK), ("assistant", "Noted.")]]


@pytest.mark.parametrize("nested", [False, True])
async def test_with_handoffs_and_the_sdks_own_history_each_turn_is_briefed_and_stored_once(
    parrot, api, aimed, nested
):
    await api.say("earlier", "ada", "I keep bees on the roof.")
    await api.settle()
    front = openai_agent(parrot, handoffs=[openai_agent(parrot, name="cook")])
    given = {
        "session": agents.SQLiteSession("s"),
        **run_with(openai_agents.PeerageMemory("ada", **aimed), nest_handoff_history=nested),
    }
    for text in (FACT, ASK):
        result = await agents.Runner.run(front, text, **given)

    assert result.last_agent.name == "cook"
    assert [str(call.body).count("keep bees") for call in parrot.calls] == [1] * 4
    chat, _ = await chats(api)
    assert (chat[::2], len(chat)) == ([("ada", FACT), ("ada", ASK)], 4)
    assert "memory-context" not in str(await given["session"].get_items())


async def test_what_a_model_tells_an_agent_that_is_its_tool_is_not_stored(parrot, api, aimed):
    cook = openai_agent(parrot, name="cook")
    tool = cook.as_tool("cook", "Cooks.", parameters=NoParameters, input_builder=lambda _: FACT)
    memory = openai_agents.PeerageMemory("ada", **aimed)
    await agents.Runner.run(openai_agent(parrot, tools=[tool]), ASK, **run_with(memory))

    assert parrot.calls[1].body["messages"][-1]["content"] == FACT
    assert await chats(api) == [[("ada", ASK), ("assistant", "Noted.")]]


async def test_runs_that_share_an_adapter_keep_their_turns_apart(parrot, api, aimed):
    given = run_with(openai_agents.PeerageMemory(lambda user: user, **aimed))
    turns = [("ada", ASK), ("ada", "Shall we sail on Sunday?"), ("bo", ASK)]
    agent = openai_agent(parrot, tools=[agents.function_tool(weather)])
    await asyncio.gather(*(agents.Runner.run(agent, t, context=u, **given) for u, t in turns))
    assert await chats(api) == [[turn, ("assistant", "Noted.")] for turn in turns]


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="sesion"):
        langchain.PeerageMemory("ada", sesion="s")
