"""Follows any tool-calling loop through its requests to the model, with no framework.

sdks.py and litellm.py wrap the clients, so that each request is a `ModelCall` (model_calls.py), read by requests.py,
transcript.py and replies.py. open_loops.py finds the `Loop` (loop.py) that it starts or continues. A reply that asks
for tools opens a `ToolStep` (tool_step.py), which relays.py makes the current work until the request that carries the
results. A step whose results come from another context was not seen, and leaves a gap. agents.py hooks four frameworks
for which that would always be so.
"""

import pkgutil
from functools import partial

from effectspan.context.operations import muted
from effectspan.context.patching import Patches, PatchSwitch

_CLIENTS = {
    "openai._base_client": ("sdks:install", "openai"),
    "anthropic._base_client": ("sdks:install", "anthropic"),
    "litellm": ("litellm:install",),
}
# Patched only once a client is in use.
_HELPERS = {
    "httpx": ("sdks:install_httpx", "httpx"),
    "httpx2": ("sdks:install_httpx", "httpx2"),
    "asyncio": ("relays:install_asyncio",),
    "concurrent.futures.thread": ("relays:install_executor",),
    "anyio.to_thread": ("relays:install_anyio",),
    "langchain_core.language_models.chat_models": ("relays:install_langchain",),
}
_AGENTS = {
    "llama_index.core.agent.workflow": ("agents:install_llama_index",),
    "autogen_agentchat.agents": ("agents:install_autogen",),
    "autogen_agentchat.teams": ("agents:install_autogen_teams",),
    "dspy": ("agents:install_dspy",),
    "langchain_classic.agents.agent": ("agents:install_agent_executor", "langchain_classic"),
    "langchain.agents.agent": ("agents:install_agent_executor", "langchain"),
}
MODULES = (*_CLIENTS, *_AGENTS)
"""Those in which a run can be found."""


def _install_each(table: dict[str, tuple[str, ...]], patches: Patches) -> None:
    for module, (installer, *arguments) in table.items():
        patches.when_imported(module, partial(_install_one, installer, arguments, patches))


def _install_one(installer: str, arguments: list[str], patches: Patches) -> None:
    with muted():
        pkgutil.resolve_name(f"{__name__}.{installer}")(*arguments, patches)


def _install_all(patches: Patches) -> None:
    _install_each(_CLIENTS | _AGENTS, patches)
    for client in _CLIENTS:
        patches.when_imported(client, _helpers.turn_on)


_helpers = PatchSwitch("the hooks that keep a loop current", partial(_install_each, _HELPERS))
install = PatchSwitch("the hooks on models' clients", _install_all).turn_on
