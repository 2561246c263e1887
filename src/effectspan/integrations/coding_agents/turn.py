"""One turn of a coding agent, told by its hook events, as a run with its tool calls."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from effectspan.declarations import config
from effectspan.integrations.coding_agents import tools
from effectspan.model import attributes as attr
from effectspan.model.explanation import finding_of
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import Expectation, FinishReason, GapCause
from effectspan.observers.commands.receipt import Receipt, add_receipt
from effectspan.observers.git.agent_worktrees import OwnWorktrees
from effectspan.runs.conversation import ConversationTurn
from effectspan.runs.run_recorder import RunRecorder, working_directory
from effectspan.runs.run_spec import RunSpec
from effectspan.runs.tool_recorder import ToolRecorder

Event = Mapping[str, Any]
Reply = dict[str, Any] | None

_NO_MESSAGE = Gap(GapCause.MISSING_CLAIM, "the agent's last message was not given to the hook", reach=Reach.ZERO)
_CONTINUED = Gap(GapCause.EARLIER_WORK, "it went on with a turn that had already been recorded", reach=Reach.CHECKS)
_LEFT_RUNNING = Gap(GapCause.UNFINISHED_WORK, "a sub-agent was still working", reach=Reach.CHECKS)
_ENDINGS = {"StopFailure": FinishReason.ERROR, "SessionEnd": FinishReason.CANCELLED}
_WAKING = "<task-notification>"


class Phase(Enum):
    """Where an open turn stands."""

    WORKING = auto()
    WAITING = auto()
    """The agent has stopped, and will be woken when its sub-agents finish."""
    JUDGED = auto()
    """The agent has stopped, and another hook may yet send it back."""


def notice(text: str) -> dict[str, Any]:
    """Shown to the user, and not to the model."""
    return {"systemMessage": f"effectspan: {text}"}


class Turn:
    """A prompt and all that follows from it, until the agent stops for good."""

    def __init__(
        self, first: Event, job_name: str, send_back: int, *, may_be_sent_back: bool, variables: Mapping[str, str]
    ) -> None:
        """`may_be_sent_back` is by a hook that is not ours. `variables` are for the commands that checks run."""
        loaded = config.load()
        declaration = loaded.job(job_name).declaration
        self._scope_is_ours = not (declaration.watch or loaded.defaults.watch)
        if self._scope_is_ours:
            declaration = replace(declaration, watch=(".",))
        spec = RunSpec(job_name, declaration, loaded.defaults, stands_alone=True, is_a_turn=True, variables=variables)
        self.run = RunRecorder(spec)
        self.phase = Phase.WORKING
        self.run.operation.note_gap(
            Gap(GapCause.REMOTE_WORK, "the agent's tools run in another process"), has_receipt=True
        )
        self._worktrees = self.run.operation.state(OwnWorktrees)
        self._calls: dict[object, tuple[ToolRecorder, Receipt | None]] = {}
        self._calls_that_ran = 0
        self._send_backs_left = send_back
        self._may_be_sent_back = may_be_sent_back
        self._id = _turn_id(first)
        self._sub_agents: set[object] = set()
        self._own_tasks: set[object] = set()
        self._hear(first)
        if first.get("hook_event_name") != "UserPromptSubmit" or _is_a_waking(first):
            self.run.operation.note_gap(_CONTINUED)
        self.run.start()

    @property
    def has_ended(self) -> bool:
        return not self.run.operation.is_open

    def handle(self, event: Event) -> Reply:
        name = event.get("hook_event_name")
        if name == "UserPromptSubmit":
            self._prompted(event)
        elif name == "PreToolUse":
            self._begin_call(event)
        elif name in ("PostToolUse", "PostToolUseFailure"):
            self._end_call(event, failed=name == "PostToolUseFailure")
        elif name == "SubagentStop":
            self._sub_agents.discard(event.get("agent_id"))
        elif name == "Stop":
            return self._stop(event)
        elif name == "StopFailure":
            self.phase = Phase.WORKING
        if name in _ENDINGS:
            self.end(_ENDINGS[name])
        return None

    def end(self, reason: FinishReason) -> None:
        """`reason` holds if the agent was still working."""
        self._drop_open_calls()
        if self.phase is Phase.JUDGED:  # What has changed since it stopped is not its work.
            self.run.finish_as_previewed()
        else:
            self.run.finish(FinishReason.PAUSED if self.phase is Phase.WAITING else reason)

    def _prompted(self, event: Event) -> None:
        if event.get("agent_id"):  # Codex prompts a sub-agent under its parent's session.
            self._sub_agents.add(event["agent_id"])
        elif self._belongs_to_it(event):
            self.phase, self._id = Phase.WORKING, _turn_id(event)
            self._hear(event)
        else:  # If it was still working, the user interrupted it.
            self.end(FinishReason.CANCELLED)

    def _belongs_to_it(self, prompt: Event) -> bool:
        if self.phase is not Phase.WORKING:
            return self.phase is Phase.WAITING
        if self._id and _turn_id(prompt):  # A message that is sent mid-turn has the turn's id.
            return self._id == _turn_id(prompt)
        return "prompt" in prompt and not self._calls

    def _hear(self, event: Event) -> None:
        said = [self.run.conversation and self.run.conversation.prompt, not _is_a_waking(event) and event.get("prompt")]
        prompt = "\n".join(text for text in said if isinstance(text, str))
        self.run.conversation = ConversationTurn(f"coding agent {event.get('session_id')}", prompt or None)

    def _begin_call(self, event: Event) -> None:
        if not event.get("agent_id") or self.phase is Phase.JUDGED:
            self.phase = Phase.WORKING
        name = str(event.get("tool_name"))
        call = ToolRecorder(name, parent=self.run, read_only=tools.only_reads(name))
        call.start()
        self._calls[event.get("tool_use_id")] = call, tools.receipt_for(event)

    def _end_call(self, event: Event, *, failed: bool) -> None:
        if event.get("tool_use_id") not in self._calls:
            self._begin_call(event)
        call, receipt = self._calls.pop(event.get("tool_use_id"))
        self._calls_that_ran += 1
        self._own_tasks.add(tools.background_task(event))
        for place in () if call.operation.only_reads else tools.places_named(event):
            self._worktrees.enter(place)
        if receipt:
            tools.conclude(receipt, event, failed=failed)
            add_receipt(call.operation, receipt)
        if not call.operation.only_reads and (blind_spot := tools.blind_spot(event, receipt, working_directory())):
            call.operation.add_gap(GapCause.OUTSIDE_SCOPE, blind_spot, has_receipt=receipt is not None)
            if self._scope_is_ours:  # Nobody has said that work elsewhere doesn't count.
                self.run.operation.note_gap(Gap(GapCause.OUTSIDE_SCOPE, blind_spot, reach=Reach.ZERO).about(call.name))
        call.finish(FinishReason.ERROR if failed else FinishReason.SUCCESS)

    def _drop_open_calls(self) -> None:
        """A call that was denied, or interrupted, has no second event."""
        while self._calls:
            _, (call, receipt) = self._calls.popitem()
            self.run.sees_commands &= receipt is None
            call.finish(FinishReason.CANCELLED)
        self.run.tool_calls = self._calls_that_ran

    def _stop(self, event: Event) -> Reply:
        tasks = [task for task in event.get("background_tasks") or () if isinstance(task, dict)]
        if any(task.get("type") == "subagent" for task in tasks):
            self.phase = Phase.WAITING
            return None
        self.phase = Phase.WORKING
        # A command may never finish. One that an earlier turn started, such as a server, doesn't hold this one up.
        if any(task.get("type") != "shell" or task.get("id") in self._own_tasks for task in tasks):
            self.end(FinishReason.PAUSED)
            return None
        self._drop_open_calls()
        self._read_last_message(event)
        if self._send_backs_left and (facts := self.run.preview())[attr.FLAGGED]:
            self._send_backs_left -= 1
            advice = "Do the work now, or say plainly that it is not done, and why."
            return {"decision": "block", "reason": f"effectspan checked this turn. {finding_of(facts)} {advice}"}
        if self._may_be_sent_back:
            self.phase, facts = Phase.JUDGED, self.run.preview()
        else:
            self.run.finish(FinishReason.SUCCESS)
            facts = self.run.attributes
        return notice(f"{facts[attr.VERDICT]}. {facts[attr.EXPLANATION]}") if facts[attr.FLAGGED] else None

    def _read_last_message(self, stop: Event) -> None:
        if self._sub_agents:
            self.run.operation.note_gap(_LEFT_RUNNING)
        message = stop.get("last_assistant_message")
        if stop.get("permission_mode") == "plan":
            self.run.expectation = Expectation.OPTIONAL
        elif isinstance(message, str):
            self.run.read_claim(message)
        elif self.run.expectation is None:
            self.run.operation.note_gap(_NO_MESSAGE)


def _turn_id(event: Event) -> object:
    """Claude Code's, or Codex's."""
    return event.get("prompt_id") or event.get("turn_id")


def _is_a_waking(event: Event) -> bool:
    return str(event.get("prompt")).startswith(_WAKING)
