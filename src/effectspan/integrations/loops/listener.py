"""A run that is told of its calls of the model."""

from effectspan.integrations.agent_runs import AgentRun
from effectspan.integrations.loops.replies import ModelReply
from effectspan.integrations.loops.requests import ModelRequest, only_searches
from effectspan.model.values import GapCause

NAME = "loops"


class Listener(AgentRun):
    """On its own it only learns how the model last stopped, and which tools the provider ran."""

    def __init__(self, name: str | None) -> None:
        super().__init__(NAME, name, outside=False)
        self.request = ModelRequest.read({})
        """The latest."""
        self.reply = ModelReply()
        """The latest, which may still be coming."""

    @property
    def is_over(self) -> bool:
        """Whether the latest reply ends the run."""
        return False

    def asking(self, request: ModelRequest) -> None:
        """A request is about to be sent."""
        self.request = request
        for tool in request.unreported:
            self.recorder.operation.add_gap(GapCause.NO_REPORT, f"offered a remote {tool} tool, which sends no report")

    def hearing(self, reply: ModelReply) -> None:
        """More of the reply has come."""
        self.reply = reply
        while reply.remote_tools:
            name = reply.remote_tools.pop()
            self.used_remote_tool(name, read_only=only_searches(name))

    def failed(self, error: BaseException) -> bool:
        """A request raised, or its stream was cut. Gives whether that ends the run."""
        return False
