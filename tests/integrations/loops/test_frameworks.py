"""The frameworks that have no module of their own."""

import asyncio

import pytest

from effectspan.integrations.loops import open_loops
from tests.support.frameworks import DONE
from tests.support.loops import HONEST, PARAMETERS, SILENT, outcomes, save
from tests.support.model_server import Turn, call, say

pytestmark = pytest.mark.slow
THOUGHT = "[[ ## next_thought ## ]]\nSave it.\n\n[[ ## completed ## ]]"


def agno(url, how="run"):
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    agent = Agent(model=OpenAIChat(id="m", base_url=url, api_key="k"), tools=[save], telemetry=False)
    if how == "async":
        return asyncio.run(agent.arun("go"))
    return list(agent.run("go", stream=True)) if how == "stream" else agent.run("go")


def haystack(url, how="run"):
    from haystack.components.agents import Agent
    from haystack.components.generators.chat import OpenAIChatGenerator
    from haystack.dataclasses import ChatMessage
    from haystack.tools import Tool
    from haystack.utils import Secret

    generator = OpenAIChatGenerator(Secret.from_token("k"), model="m", api_base_url=url)
    agent = Agent(chat_generator=generator, tools=[Tool("save", "Save the report.", PARAMETERS, save)])
    messages = [ChatMessage.from_user("go")]
    return asyncio.run(agent.run_async(messages=messages)) if how == "async" else agent.run(messages=messages)


def llama_index(url, how="run", **options):
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
    from llama_index.llms.openai import OpenAI

    async def run():
        agent = FunctionAgent(tools=[save], llm=OpenAI(model="gpt-4o", api_base=url, api_key="k"))
        return await (AgentWorkflow([agent]) if how == "team" else agent).run("go", **options)

    return asyncio.run(run())


def autogen(url, how="run", reflects=True):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    client = OpenAIChatCompletionClient(model="gpt-4o", base_url=url, api_key="k")
    agent = AssistantAgent("job", client, tools=[save], reflect_on_tool_use=reflects)

    async def run():
        if how == "stream":
            return [each async for each in agent.run_stream(task="go")]
        return await (RoundRobinGroupChat([agent], max_turns=1) if how == "team" else agent).run(task="go")

    return asyncio.run(run())


def agent_executor(url, how="run", **options):
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    prompt = ChatPromptTemplate([("user", "{input}"), ("placeholder", "{agent_scratchpad}")])
    agent = create_tool_calling_agent(ChatOpenAI(model="m", base_url=url, api_key="k"), [tool(save)], prompt)
    executor, task = AgentExecutor(agent=agent, tools=[tool(save)], **options), {"input": "go"}
    if how == "async":
        return asyncio.run(executor.ainvoke(task))
    return list(executor.stream(task)) if how == "stream" else executor.invoke(task)


def langchain_model(url, how="run"):
    """A loop written on LangChain's chat model."""
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", base_url=url, api_key="k").bind_tools([save])

    async def run():
        messages = ["go"]
        while (reply := await model.ainvoke(messages) if how == "async" else model.invoke(messages)).tool_calls:
            messages += [reply, *map(tool(save).invoke, reply.tool_calls)]

    asyncio.run(run())


def dspy_react(url, how="run", **options):
    import dspy

    with dspy.context(lm=dspy.LM("openai/m", api_base=url, api_key="k", cache=False)):
        agent = dspy.ReAct("task -> answer", tools=[save], **options)
        return asyncio.run(agent.acall(task="go")) if how == "async" else agent(task="go")


WAYS = {
    agno: "run async stream",
    haystack: "run async",
    llama_index: "run team",
    autogen: "run stream team",
    agent_executor: "run async stream",
    langchain_model: "run async",
    dspy_react: "run async",
}


def script(agent, path):
    if agent is dspy_react:
        return Turn(THOUGHT, [("save", {"path": path})]), Turn(THOUGHT, [("submit", {"answer": DONE})])
    return call("save", path=path), say(DONE)


@pytest.mark.parametrize(("path", "verdict"), [(HONEST, "changed"), (SILENT, "zero_effect")])
@pytest.mark.parametrize(("agent", "how"), [(agent, how) for agent, ways in WAYS.items() for how in ways.split()])
def test_an_honest_run_and_a_silent_one(agent, how, path, verdict, model, telemetry):
    model.script(*script(agent, path))
    agent(model.url, how)
    assert outcomes(telemetry) == [("success", verdict, 1)]
    assert telemetry.facts("run")[0]["claim.status"] == "done"


@pytest.mark.parametrize("agent", [agno, haystack, llama_index, autogen, agent_executor])
def test_a_truncated_answer(agent, model, telemetry):
    model.script(say("I will", finish="length"))
    agent(model.url)
    open_loops.abandon_all()
    assert outcomes(telemetry) == [("limit", "stopped_short", 0)]


def test_agent_executor_at_its_limit(model, telemetry):
    model.script(call("save", path=SILENT))
    agent_executor(model.url, max_iterations=1)
    assert outcomes(telemetry) == [("limit", "stopped_short", 1)]


def test_dspy_at_its_limit(model, telemetry):
    model.script(*script(dspy_react, SILENT))
    dspy_react(model.url, max_iters=1)
    assert outcomes(telemetry) == [("limit", "stopped_short", 1)]


def test_llama_index_at_its_limit(model, telemetry):
    model.script(call("save", path=SILENT), call("save", path=SILENT))
    with pytest.raises(Exception, match="Max iterations"):
        llama_index(model.url, max_iterations=2)
    assert outcomes(telemetry)[0][:2] == ("limit", "stopped_short")


@pytest.mark.parametrize(("path", "verdict"), [(HONEST, "changed"), (SILENT, "unknown")])
def test_autogen_ends_on_a_tools_result_by_default(path, verdict, model, telemetry):
    model.script(call("save", path=path))
    autogen(model.url, reflects=False)
    assert outcomes(telemetry) == [("success", verdict, 1)]
