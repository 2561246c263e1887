"""A loop that the application wrote, told by the requests that it makes and the replies that it gets."""

import time
from weakref import WeakSet

from effectspan.context.operations import Operation
from effectspan.integrations.agent_runs import distrust, guarded
from effectspan.integrations.loops import callers
from effectspan.integrations.loops.listener import Listener
from effectspan.integrations.loops.replies import ModelReply
from effectspan.integrations.loops.requests import ANSWER_TOOLS, ModelRequest
from effectspan.integrations.loops.tool_step import ToolStep
from effectspan.integrations.loops.transcript import Transcript
from effectspan.model.gaps import Gap
from effectspan.model.values import FinishReason, GapCause
from effectspan.runs.run_recorder import enclosing_runs
from effectspan.settings import settings

PATIENCE = 900.0
"""The seconds of silence after which a loop is taken to be over."""

_HALF_AN_EXCERPT = 20
_NUDGED = "it went on from an earlier reply, whose work it may only be finishing"
_ELSEWHERE = "ran in a thread, task or process that could not be followed"
_AFTERWARDS = Gap(GapCause.UNFOLLOWED_LOOP, "what changed after its final answer can't be told from its work")


class Loop(Listener):
    """Nothing marks its end but a reply that asks for no tool. Without one, it is abandoned in the end."""

    def __init__(self, request: ModelRequest) -> None:
        super().__init__(callers.name())
        self.request = request
        self.step: ToolStep | None = None
        self.error: BaseException | None = None
        """That of the latest request, if it may be tried again."""
        self.place = callers.place()
        self.holders: WeakSet[object] = WeakSet()
        """The relays of the contexts in which it can be current."""
        self.heard_at = time.monotonic()
        self.is_in_flight = True
        self.is_set_aside = False
        """Whether the code that ran it has gone on to another conversation."""
        self.may_have_worked = False
        self.excerpt = ""
        """From the middle of its last reply with no tool call, by which a request that quotes that is known."""
        self._has_worked = self._is_on_the_side = False
        self._outer_functions = callers.functions()
        # An application that marks both its runs and its tools has said what is work. The rest is bookkeeping.
        self._observes = not (settings.wraps_tools and self.recorder.parent)

    @property
    def is_open(self) -> bool:
        return self.recorder.operation.is_open

    @property
    def is_over(self) -> bool:
        return self.reply.is_final and not self.may_go_on

    @property
    def may_go_on(self) -> bool:
        """Whether its last reply asks for no tool, and yet programs often go on from such a one.

        An enclosing run adds up its parts, so there nothing is lost by ending.
        """
        if self.recorder.parent or not self.reply.is_final:
            return False
        return self._is_on_the_side or (self._has_worked and self.reply.ending is FinishReason.LIMIT)

    @property
    def has_a_last_word(self) -> bool:
        """Whether it gets a real verdict if nothing more is heard of it."""
        return self.has_answered or self.may_go_on

    @property
    def is_forgotten(self) -> bool:
        outer = self.recorder.parent
        return time.monotonic() - self.heard_at > PATIENCE or bool(outer and not outer.operation.is_open)

    @property
    def has_answered(self) -> bool:
        """Whether its last reply only called a tool that carries the final message."""
        return bool(self.step and self.step.names <= ANSWER_TOOLS)

    def current_step(self) -> Operation | None:
        step = self.step
        return step.operation if step and self._observes and step.operation.is_open and not self.is_forgotten else None

    def is_running_a_tool_here(self) -> bool:
        """Whether the calling code is inside a function that has the name of a tool that the model asked for."""
        return bool(self.step and (self.step.names - self._outer_functions) & callers.functions())

    def is_answered_by(self, request: ModelRequest) -> bool:
        """Whether the request has a result with the id of one of its calls. Some models use the same ids for all."""
        return bool(self.step and any(call.id in request.results for call in tuple(self.step.calls)))

    def has_the_history_of(self, request: ModelRequest) -> bool:
        if request.follows:
            return request.follows in (self.reply.id, self.request.follows)
        return request.opening == self.request.opening and request.length > self.request.length

    def is_continued_by(self, request: ModelRequest, transcript: Transcript) -> bool:
        """Whether a request from its own context is its next one."""
        if self.is_answered_by(request):
            return True
        if self.error and (request == self.request or callers.place() == self.place):
            return True
        if self.may_go_on and (transcript.quotes(self.excerpt) or request.results & self.request.results):
            return True
        if self.step and (callers.place() != self.place or (request.asks_for_a_summary and not request.offers_tools)):
            return False  # A tool, or a summariser, may be given the history too.
        return self.has_the_history_of(request)

    def take_up(self, transcript: Transcript, before: "Loop | None") -> None:
        """Read what came before its first request. `before` is the last loop of its context."""
        request = self.request
        if turn := transcript.as_a_later_turn(is_partial=bool(request.follows)):
            for run in (self.recorder, *enclosing_runs(self.recorder)):
                run.conversation = run.conversation or turn
        if request.results:
            self.resumed()
        elif transcript.is_a_nudge or (turn and request.offers_an_answer_tool):
            only_read = all(self.recorder.declaration.only_reads(call.name) for call in transcript.calls())
            quotes_work = before and before.may_have_worked and transcript.quotes(before.excerpt)
            if request.follows or quotes_work or not only_read:
                self.missed_work(GapCause.EARLIER_WORK, _NUDGED)

    def asking(self, request: ModelRequest) -> None:
        step, self.step, self.reply = self.step, None, ModelReply()
        if not (self.error and request == self.request):
            self._is_on_the_side = bool(step and request.has_a_prompt) and (
                request.asks_for_a_summary or (not request.offers_tools and callers.place() != self.place)
            )
        if step and self._observes:
            step.answered()
            self._note_work(step)
        elif step:
            step.finish(None)
        self.error, self.heard_at = None, time.monotonic()
        self.is_in_flight, self.is_set_aside = True, False
        super().asking(request)

    def hearing(self, reply: ModelReply) -> None:
        """The step begins at a call's first piece, since the application may start on it before the rest comes."""
        super().hearing(reply)
        if reply.calls and self.step is None and self.is_open:
            step = ToolStep(self.recorder, reply.calls.values())
            step.operation.parent_of_new_run = self._parent_of_new_run
            step.start()
            self.step = step
        if self.step:
            self.step.update()
            self.step.expect_results(self._observes and not self.has_answered)
        elif reply.is_complete:
            middle = len(reply.text) // 2
            self.excerpt = reply.text[max(middle - _HALF_AN_EXCERPT, 0) : middle + _HALF_AN_EXCERPT].strip()
        self.heard_at, self.is_in_flight = time.monotonic(), not (reply.is_complete or reply.calls)

    def failed(self, error: BaseException) -> bool:
        self.is_in_flight = False
        if self.step:  # The application may have had all that it wanted of the stream.
            return False
        if not _may_be_retried(error):
            return True
        self.error = type(error).__new__(type(error))  # The real one would keep the application's frames alive.
        return False

    def lost_sight(self) -> None:
        """Its tools ran where the step was not the current work."""
        if self.step and self._observes:
            self.step.operation.add_gap(GapCause.UNFOLLOWED_LOOP, _ELSEWHERE)

    def doubt(self, why: str) -> None:
        self.missed_work(GapCause.UNFOLLOWED_LOOP, why)

    def set_aside(self) -> None:
        """Stop observing for it. It may still come back with results."""
        self.is_set_aside = True
        if self.step:
            self.step.finish(None)
            self._note_work(self.step)

    def end(self, error: BaseException | None) -> None:
        reason = None if error else self.reply.ending
        if reason:
            with guarded("reading a model's last reply", self.recorder):
                self.model_ended(reason, self.reply.text)
        elif error is None:
            self.doubt("the model asked for a tool in a form that could not be read")
        self._finish(bool(reason or error), error)

    def abandon(self) -> None:
        """End a loop that made no further request."""
        step = self.step
        if self._has_worked and not self.recorder.parent:  # By now its files may have been collected, or removed.
            self.recorder.operation.note_gap(Gap(GapCause.UNFOLLOWED_LOOP, "it was judged some time after it ended"))
        if self.may_go_on:
            self.end(None)
            return
        if step and self.has_answered:
            arguments = next(iter(step.calls)).arguments
            values = list(arguments.values())
            self.ended(FinishReason.SUCCESS, values[0] if len(values) == 1 else arguments or self.reply.text or None)
            step.finish(None)
            if step.seen and step.seen.effects and not (self._has_worked or self.recorder.parent):
                distrust(self.recorder, _AFTERWARDS)
        elif not self.error:
            waiting_for = "the result of a tool" if step else "the model to finish"
            self.recorder.operation.note_gap(Gap(GapCause.UNFOLLOWED_LOOP, f"it was left waiting for {waiting_for}"))
        self._finish(bool(self.reason or self.error), self.error)

    def _finish(self, is_known: bool, error: BaseException | None) -> None:
        step, self.step, self.reply = self.step, None, ModelReply()
        if step:
            step.finish(None)
        if is_known:
            super().end(error)
        else:
            self.recorder.finish(None)

    def _note_work(self, step: ToolStep) -> None:
        self._has_worked |= bool(step.seen and step.seen.effects)
        self.may_have_worked |= step.may_have_worked

    def _parent_of_new_run(self) -> Operation | None:
        """A run inside one of the tools is part of this one. Any other may as well come after the loop's end."""
        step, outer = self.step, self.recorder.parent
        if step and self.is_running_a_tool_here():
            return step.operation
        if not (outer or self.has_answered):
            self.doubt("another run began while it was waiting for a tool")
        return outer.operation if outer and outer.operation.is_open else None


def _may_be_retried(error: BaseException) -> bool:
    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        return status in (408, 409, 429) or status >= 500
    return any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__)
