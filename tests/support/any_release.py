"""Runs one agent in each framework, using only what all of its supported releases have.

Each function takes the tools and the most model calls, and gives the answer. It imports its framework itself, since no
environment has them all.
"""

import asyncio
import json
import os
from importlib import import_module

ASK = "Write the report."
MALFORMED = "MALFORMED_FUNCTION_CALL"


def _openai_agent(tools, api):
    import agents

    agents.set_trace_processors([])
    model = getattr(agents, api)("scripted", import_module("openai").AsyncOpenAI())
    return agents.Agent("reporter", model=model, tools=list(map(agents.function_tool, tools)))


def openai_agents(tools, most):
    from agents import Runner

    agent = _openai_agent(tools, "OpenAIChatCompletionsModel")
    return asyncio.run(Runner.run(agent, ASK, max_turns=most)).final_output


def openai_agents_streamed(tools, most):
    from agents import Runner

    async def consume():
        result = Runner.run_streamed(_openai_agent(tools, "OpenAIResponsesModel"), ASK, max_turns=most)
        assert [event async for event in result.stream_events()]
        return result.final_output

    return asyncio.run(consume())


def langchain(tools, most):
    from langchain.agents import create_agent

    agent = create_agent("openai:scripted", tools)
    return agent.invoke({"messages": [ASK]}, {"recursion_limit": 2 * most})["messages"][-1].text


def pydantic_ai(tools, most):
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel

    agent = Agent(OpenAIChatModel("scripted"), tools=tools)
    return asyncio.run(agent.run(ASK, usage_limits=UsageLimits(request_limit=most))).output


def google_adk(tools, most):
    from google.adk import Agent
    from google.adk.agents.run_config import RunConfig
    from google.adk.runners import InMemoryRunner

    runner = InMemoryRunner(Agent(name="reporter", model=adk_model(), tools=tools))
    events = asyncio.run(runner.run_debug(ASK, quiet=True, run_config=RunConfig(max_llm_calls=most)))
    return events[-1].content and events[-1].content.parts[0].text


def adk_model():
    """ADK's older releases reach OpenAI's API only through LiteLLM."""
    import openai
    from google.adk.models import BaseLlm, LlmResponse
    from google.genai import types

    class Model(BaseLlm):
        async def generate_content_async(self, request, stream=False):
            with openai.OpenAI() as client:
                (choice,) = client.chat.completions.create(model=self.model, messages=[]).choices
            said = choice.message
            if choice.finish_reason == MALFORMED:
                yield LlmResponse(error_code=MALFORMED)
                return
            calls = [each.function for each in said.tool_calls or ()]
            parts = [types.Part.from_function_call(name=each.name, args=json.loads(each.arguments)) for each in calls]
            yield LlmResponse(content=types.ModelContent(parts or said.content))

    return Model(model="scripted")


def strands(tools, most):
    """Its older releases have no limit on an agent's turns."""
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    agent = Agent(model=OpenAIModel(model_id="scripted"), tools=list(map(tool, tools)), callback_handler=None)
    return str(agent(ASK)).strip()


def smolagents(tools, most):
    from smolagents import OpenAIServerModel, Tool, ToolCallingAgent

    def as_tool(function):
        fields = {"name": function.__name__, "description": function.__doc__, "output_type": "string"}
        fields["inputs"] = {"text": {"type": "string", "description": "The text."}}
        return type("Function", (Tool,), fields | {"forward": lambda self, text: function(text)})()

    model = OpenAIServerModel("scripted", api_base=os.environ["OPENAI_BASE_URL"])
    return ToolCallingAgent(list(map(as_tool, tools)), model, max_steps=most, verbosity_level=-1).run(ASK)


def _microsoft_agent(tools, most):
    from agent_framework import Agent
    from agent_framework.openai import OpenAIChatCompletionClient

    client = OpenAIChatCompletionClient(model="scripted", function_invocation_configuration={"max_iterations": most})
    return Agent(client, name="reporter", tools=tools)


def agent_framework(tools, most):
    return asyncio.run(_microsoft_agent(tools, most).run(ASK)).text


def agent_framework_streamed(tools, most):
    async def consume():
        stream = _microsoft_agent(tools, most).run(ASK, stream=True)
        assert [update async for update in stream]
        return (await stream.get_final_response()).messages[-1].text

    return asyncio.run(consume())


def crewai(tools, most):
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    options = {"llm": LLM(model="gpt-4o-mini"), "max_retry_limit": 0, "max_iter": most, "tools": list(map(tool, tools))}
    agent = Agent(role="reporter", goal="Report.", backstory="Reports.", **options)
    return Crew(agents=[agent], tasks=[Task(description=ASK, expected_output="A report.", agent=agent)]).kickoff().raw
