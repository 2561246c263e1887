"""One turn of a coding agent, told by its hook events, as a run with its tool calls."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from effectspan.declarations import config
from effectspan.integrations.coding_agents import tools
from effectspan.model import attributes as attr
from effectspan.model.explanation import finding_of
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import Expectation, FinishReason, GapCause
from effectspan.observers.commands.receipt import Receipt, add_receipt
from effectspan.runs.run_recorder import RunRecorder, working_directory
from effectspan.runs.run_spec import RunSpec
from effectspan.runs.tool_recorder import ToolRecorder

Event = Mapping[str, Any]
Reply = dict[str, Any] | None

_NO_MESSAGE = Gap(GapCause.MISSING_CLAIM, "the agent's last message was not given to the hook", reach=Reach.ZERO)
_ENDINGS = {
    "StopFailure": FinishReason.ERROR,
    "SessionEnd": FinishReason.CANCELLED,
    "UserPromptSubmit": FinishReason.CANCELLED,  # The user interrupted the last turn.
}


def notice(text: str) -> dict[str, Any]:
    """Shown to the user, and not to the model."""
    return {"systemMessage": f"effectspan: {text}"}


class Turn:
    """A prompt and all that follows from it, until the agent stops."""

    def __init__(self, prompt: Event, job_name: str, send_back: int) -> None:
        os.chdir(os.environ.get("CLAUDE_PROJECT_DIR") or prompt.get("cwd") or ".")
        loaded = config.load()
        declaration = loaded.job(job_name).declaration
        self._scope_is_ours = not (declaration.watch or loaded.defaults.watch)
        if self._scope_is_ours:
            declaration = replace(declaration, watch=(".",))
        self.run = RunRecorder(RunSpec(job_name, declaration, loaded.defaults, stands_alone=True, is_a_turn=True))
        self.run.operation.note_gap(
            Gap(GapCause.REMOTE_WORK, "the agent's tools run in another process"), has_receipt=True
        )
        self._calls: dict[object, tuple[ToolRecorder, Receipt | None]] = {}
        self._calls_that_ran = 0
        self._send_backs_left = send_back
        self.run.start()

    @property
    def has_ended(self) -> bool:
        return not self.run.operation.is_open

    def handle(self, event: Event) -> Reply:
        name = event.get("hook_event_name")
        if name == "PreToolUse":
            self._begin_call(event)
        elif name in ("PostToolUse", "PostToolUseFailure"):
            self._end_call(event, failed=name == "PostToolUseFailure")
        elif name == "Stop":
            return self._stop(event)
        elif name in _ENDINGS:
            self.end(_ENDINGS[name])
        return None

    def end(self, reason: FinishReason) -> None:
        self._drop_open_calls()
        self.run.finish(reason)

    def _begin_call(self, event: Event) -> None:
        name = str(event.get("tool_name"))
        call = ToolRecorder(name, parent=self.run, read_only=tools.only_reads(name))
        call.start()
        self._calls[event.get("tool_use_id")] = call, tools.receipt_for(event)

    def _end_call(self, event: Event, *, failed: bool) -> None:
        if event.get("tool_use_id") not in self._calls:
            self._begin_call(event)
        call, receipt = self._calls.pop(event.get("tool_use_id"))
        self._calls_that_ran += 1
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
        self._drop_open_calls()
        if event.get("background_tasks"):  # It will be woken when they finish.
            self.run.finish(FinishReason.PAUSED)
            return None
        message = event.get("last_assistant_message")
        if event.get("permission_mode") == "plan":
            self.run.expectation = Expectation.OPTIONAL
        elif isinstance(message, str):
            self.run.read_claim(message)
        elif self.run.expectation is None:
            self.run.operation.note_gap(_NO_MESSAGE)
        if self._send_backs_left and (facts := self.run.preview())[attr.FLAGGED]:
            self._send_backs_left -= 1
            advice = "Do the work now, or say plainly that it is not done, and why."
            return {"decision": "block", "reason": f"effectspan checked this turn. {finding_of(facts)} {advice}"}
        self.run.finish(FinishReason.SUCCESS)
        facts = self.run.attributes
        return notice(f"{facts[attr.VERDICT]}. {facts[attr.EXPLANATION]}") if facts[attr.FLAGGED] else None
