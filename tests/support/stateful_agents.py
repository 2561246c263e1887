"""Agents that keep things in their framework. As in `any_release`, each function imports its own framework.

Those in `PLACES` have a tool `add`, which puts its `item` in a cart unless that is empty.
"""

import asyncio
import operator
from dataclasses import dataclass, field
from typing import Annotated

from tests.support.any_release import ASK, adk_model


@dataclass
class Shop:
    cart: list = field(default_factory=list)

    def add(self, item):
        self.cart += [item] if item else []
        return "ok"


def openai_context():
    import agents

    def add(context: agents.RunContextWrapper, item: str) -> str:
        return context.context.add(item)

    agents.set_trace_processors([])
    agent = agents.Agent("shop", model="scripted", tools=[agents.function_tool(add)])
    asyncio.run(agents.Runner.run(agent, ASK, context=Shop()))


def pydantic_deps():
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.models.openai import OpenAIChatModel

    def add(context: RunContext, item: str) -> str:
        return context.deps.add(item)

    asyncio.run(Agent(OpenAIChatModel("scripted"), tools=[add]).run(ASK, deps=Shop()))


def langgraph_context():
    from langchain.agents import create_agent
    from langchain.tools import ToolRuntime

    def add(item: str, runtime: ToolRuntime) -> str:
        """Add it."""
        return runtime.context.add(item)

    create_agent("openai:scripted", [add], context_schema=Shop).invoke({"messages": [ASK]}, context=Shop())


def langgraph_state():
    from langchain.agents import AgentState, create_agent
    from langchain.tools import ToolRuntime
    from langgraph.types import Command

    class State(AgentState):
        cart: Annotated[list, operator.add]

    def add(item: str, runtime: ToolRuntime) -> Command:
        """Add it."""
        reply = {"role": "tool", "content": "ok", "tool_call_id": runtime.tool_call_id}
        plan = [{"content": "Add the tea.", "status": "completed"}]
        return Command(update={"cart": [item] if item else [], "todos": plan, "messages": [reply]})

    create_agent("openai:scripted", [add], state_schema=State).invoke({"messages": [ASK], "cart": []})


def langgraph_store():
    from langchain.agents import create_agent
    from langgraph.config import get_store
    from langgraph.store.memory import InMemoryStore

    def add(item: str) -> str:
        """Add it."""
        get_store().put(("carts",), "ada", {"item": item} if item else None)
        return "ok"

    create_agent("openai:scripted", [add], store=InMemoryStore()).invoke({"messages": [ASK]})


def adk_session():
    from google.adk import Agent
    from google.adk.runners import InMemoryRunner

    def add(item: str, tool_context) -> str:
        """Add it."""
        if item:
            tool_context.state["cart"] = [item]
        return "ok"

    agent = Agent(name="shop", model=adk_model(), tools=[add], output_key="answer")
    asyncio.run(InMemoryRunner(agent).run_debug(ASK, quiet=True))


def _strands(keep, **options):
    from strands import Agent, ToolContext, tool
    from strands.models.openai import OpenAIModel

    @tool(context=True)
    def add(item: str, tool_context: ToolContext) -> str:
        """Add it."""
        if item:
            keep(tool_context, item)
        return "ok"

    Agent(model=OpenAIModel(model_id="scripted"), tools=[add], callback_handler=None)(ASK, **options)


def microsoft_session():
    from agent_framework import Agent, FunctionInvocationContext
    from agent_framework.openai import OpenAIChatCompletionClient

    def add(item: str, context: FunctionInvocationContext) -> str:
        """Add it."""
        if item:
            context.session.state["cart"] = [item]
        return "ok"

    agent = Agent(OpenAIChatCompletionClient(model="scripted"), name="shop", tools=[add])
    asyncio.run(agent.run(ASK, session=agent.create_session()))


PLACES = {
    "openai_agents/context": openai_context,
    "pydantic_ai/deps": pydantic_deps,
    "langchain/context": langgraph_context,
    "langchain/state": langgraph_state,
    "langchain/store": langgraph_store,
    "google_adk/session": adk_session,
    "strands/agent": lambda: _strands(lambda context, item: context.agent.state.set("cart", [item])),
    "strands/invocation": lambda: _strands(
        lambda context, item: context.invocation_state["shop"].add(item), invocation_state={"shop": Shop()}
    ),
    "agent_framework/session": microsoft_session,
}


def openai_sqlite(tools):
    import agents

    agents.set_trace_processors([])
    agent = agents.Agent("reporter", model="scripted", tools=list(map(agents.function_tool, tools)))
    asyncio.run(agents.Runner.run(agent, ASK, session=agents.SQLiteSession("one", "sessions.db")))


def adk_sqlite(tools):
    from google.adk import Agent, Runner
    from google.adk.sessions.sqlite_session_service import SqliteSessionService

    agent = Agent(name="reporter", model=adk_model(), tools=tools)
    runner = Runner(app_name="app", agent=agent, session_service=SqliteSessionService("sessions.db"))
    asyncio.run(runner.run_debug(ASK, quiet=True))


def strands_files(tools):
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel
    from strands.session import FileSessionManager

    options = {"session_manager": FileSessionManager("one", storage_dir="."), "callback_handler": None}
    Agent(model=OpenAIModel(model_id="scripted"), tools=list(map(tool, tools)), **options)(ASK)


def microsoft_checkpoints(tools):
    from agent_framework import Agent, FileCheckpointStorage, WorkflowBuilder
    from agent_framework.openai import OpenAIChatCompletionClient

    agent = Agent(OpenAIChatCompletionClient(model="scripted"), name="reporter", tools=tools)
    workflow = WorkflowBuilder(start_executor=agent, checkpoint_storage=FileCheckpointStorage("saved")).build()
    asyncio.run(workflow.run(ASK))


SESSIONS = {
    "openai_agents": openai_sqlite,
    "google_adk": adk_sqlite,
    "strands": strands_files,
    "agent_framework": microsoft_checkpoints,
}


def pydantic_ai_with_a_malformed_answer(tools):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    replies = iter(
        [
            ModelResponse([ToolCallPart("write_report", {"text": "Total: 3"})]),
            ModelResponse([TextPart("Next, the")], finish_reason="error"),
        ]
    )
    asyncio.run(Agent(FunctionModel(lambda *_: next(replies)), tools=tools).run(ASK))
