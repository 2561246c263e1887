"""The specific things that a final message asserts as done, which evidence can bear out or contradict.

A statement that the agent never made becomes a false page, so every doubtful form is left out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from effectspan.claims import wrappers
from effectspan.claims.clauses import is_asserted, is_relative
from effectspan.claims.cleaning import split_blocks, user_facing_text
from effectspan.claims.literals import as_command, as_path
from effectspan.claims.outline import own_sentences
from effectspan.claims.phrases import ADVERBS
from effectspan.claims.sentences import Literal, Sentence
from effectspan.claims.verbs import is_change
from effectspan.parsing.patterns import any_of

MAX_STATEMENTS = 64


class StatementKind(StrEnum):
    """The assertions that an observation can confirm or contradict."""

    TESTS_PASS = "tests_pass"
    COMMAND_RAN = "command_ran"
    FILE_WRITTEN = "file_written"
    COMMITTED = "committed"
    PUSHED = "pushed"


@dataclass(frozen=True)
class Statement:
    """One assertion in a final message, such as that a file was written."""

    kind: StatementKind
    subject: str | None = None  # the command or the path, as the agent wrote it
    is_implied: bool = False  # "All green" may not be about tests at all, so only a red run tells against it


_DOUBT = any_of(
    r"(?:already|previous(?:ly)?|earlier|originally|yesterday|ago|last (?:time|week|month|session|run|turn))\b",
    r"(?:if|unless|would|could|might|probably|presumably|supposedly|according to|for example|eg|dry.run)\b",
    r"(?:think|believe|assum\w+|expect|hope\w*|guess|likely|in theory|not (?:run|verified|tested))\b",
    r"(?:rejected|blocked|denied|refused)\b|but\b.{0,80}\b(?:fail|error|did not|timed out)",
    r"^\[ \]|^with(?:out)? ",
)
_NOT_A_REPORT = any_of(
    r"(?:next|todo|to do|plan|steps|criteria|checklist|goals?|requirements?|expected|remaining|example|options?)\b",
    r"(?:will|should|would|could|can|must|need|needs|if|when|once|before|please|not|how|you|says?|said|claims?)\b",
    r"(?:to (?:verify|test|reproduce)|make sure|ensure|verify|history|log|pr|pull request|commits?|author|reviewer)\b",
    r"(?:already|previous(?:ly)?|earlier|proposed|suggested)\b",
)
_SUBJECT = re.compile(
    rf"(?:^(?:\[x\] |(?:all )?done[ ,:—-]{{1,3}})?|\bi (?:have )?){ADVERBS}(?P<verb>[a-z-]{{2,24}})\b"
)
_AND_THEN = re.compile(rf"(?:,(?! and)|\band|\bthen| [&+]) {ADVERBS}(?P<verb>[a-z-]{{2,24}})\b")
_OTHER_SUBJECT = any_of(r"(?:that|which|who|where|you|he|she|they|is|are|was|were|be|been|gets?|when|so|because|not)\b")
# "Changes pushed to main are deployed" only starts like a report.
_MAIN_VERB_FOLLOWS = re.compile(
    r"(?: (?!and |that |which |so )[\w§-]+){0,4} (?:is|are|was|were|will|\w+s (?:an?|the))\b"
)
_ALSO_ACTS = frozenset({"ran", "run", "reran", "re-ran", "executed", "done", "verified", "tested"})
_NAMES = r"(?P<names>§\d+(?:(?:,|,? and) §\d+){0,8})"

# "The tests pass a token to the client" says nothing of how they came out.
_NO_OBJECT = (
    r"(?=$|[.,;!)]|:$| [^\w§]| (?:and|now|again|successfully|locally|cleanly|too|fine|here|as (?:well|expected)"
    r"|with(?:out)? (?:no |zero |0 |any )?(?:failures?|errors?|warnings?|issues|problems|regressions)"
    r"|(?:after|with) (?:the|this|these|my) (?:\w+ )?(?:fix|fixes|changes?|edits?|update|refactor\w*)"
    r"|in [\d.]+ ?m?s)\b)"
)
_TESTS_PASS = any_of(
    rf"(?:tests|(?:the|that|this|new|failing|regression|your) (?:\w+ )?test|test suite|specs"
    r"|(?:the|full) suite|test cases)"
    rf"(?: and [\w -]{{1,20}}?)? (?:are |is |have )?(?:still )?{ADVERBS}"
    rf"(?:pass|passes|passed|passing|green){_NO_OBJECT}",
    rf"^(?:all )?(?:tests?|test suite):? (?:all )?(?:\d+/\d+ |\d+ )?(?:pass|passed|passing|green){_NO_OBJECT}",
    r"(?:tests|test suite)(?: §\d+)?,? and (?:they|it|all|everything) (?:all )?pass(?:es|ed)?(?=$|[.,;:!])",
)
_ALL_GREEN = re.compile(
    r"(?:^|[,;:—] )(?:all|everything)(?: is| are)?(?: still| now)? (?:green|pass(?:es|ing))"
    r"(?: now| again)?(?:$|[.!:,;]| [(—-])"
)
_OTHER_LIGHTS = any_of(r"(?:ci|pipelines?|workflows?|dashboards?|monitors?|health|services?|pods?)\b")
_OTHER_CHECKS = any_of(r"(?:lint|build|type|format|compil|ruff|mypy|tsc|eslint)")
_SOME_TESTS = any_of(
    r"(?:except|but|other than|apart from|aside from|some|most|only|other|remaining|few|half|although|though)\b",
    r"(?:ci|github|pipeline|upstream|on main|manual(?:ly)?|your|their|before|goal|until|means|requires?)\b",
    r"(?:to (?:make|get|confirm|see|have)|(?:0|zero) tests|so|confirm|check|run (?<!have run ))\b",
    r"(?<!\d)(\d{1,9})(?:/| of | out of )(?!\1\b)\d",
)
_ADMITS_A_RED_RUN = any_of(
    r"(?<!no )(?<!\b0 )(?:tests?|[1-9]\d{0,8}|one|two|three|others?) "
    r"(?:(?!0 |no )\w+ ){0,3}(?:fails?|failed|failing)\b",
    r"(?:still|pre-?existing|unrelated|remaining|known|flaky|[1-9]\d{0,8}) (?:\w+ ){0,2}fail",
    r"(?:not|unable to|without) (?:\w+ ){0,3}(?:run|running|execute) (?:\w+ ){0,3}(?:tests?|suite|them)\b",
    r"§\d+ (?:fails|is failing)",
)

_RAN = re.compile(rf":? (?:the (?:[a-z]+ ){{1,2}}(?:with |using |via )?)?{_NAMES}(?!\w|'| (?:tests?|through)\b)")
_SUCCEEDED = re.compile(rf"{_NAMES} {ADVERBS}(?:passed|passes|succeeded|ran (?:successfully|cleanly))(?:$|[.,;:!]| \()")

_WRITING = frozenset({"created", "wrote", "written", "rewrote", "rewritten", "saved", "generated", "regenerated"})
_EDITING = frozenset({"updated", "modified", "edited"})
_PUTTING = frozenset({"wrote", "written", "saved", "exported", "added", "appended"})
_THE_FILE = re.compile(rf":? (?:(?:the|a) (?:new )?)?(?:file(?: called| named|,|:)? )?{_NAMES}(?!\w|'| as )")
_INTO_THE_FILE = re.compile(
    rf"(?P<what>(?: [\w§-]+){{0,6}}?) (?P<how>to|into|in|at|as):? (?:the file )?{_NAMES}(?!\w|')"
)
_POINTS_AT = any_of(
    r"(?:links?|references?|calls?|imports?|paths?|pointers?|support|similar|next|according|due|that|which|for|to)\b",
    r"(?:described|defined|listed|found|used|mentioned|shown|specified|from|like|as|of|on|and|you)\b",
)
_FILE_WAS_WRITTEN = re.compile(
    rf"^(?:the )?(?:file )?{_NAMES} (?:has|have) {ADVERBS}been {ADVERBS}(?:created|written|saved|updated)\b"
)
_WAS_PUT = re.compile(rf"(?:\b(?:has|have) {ADVERBS}been |^[a-z]+ ){ADVERBS}(?:written|saved|exported)(?= to)")
_NOT_LEFT_HERE = any_of(
    r"(?:temp|temporary|temporarily|scratch|throwaway|deleted|removed|reverted|undid|renamed|moved|cleaned up)\b",
    r"(?:drive|bucket|cloud|remote|container|sandbox)\b",
)

_WORK = r"(?:changes?|fix(?:es)?|work|files?|code|edits?|updates?|everything|commits?|branch(?: §\d+)?)"
_TO_A_BRANCH = r" (?:to|on) (?:§|(?:main|master|origin|git|github|(?:the |a )?(?:\S+ )?(?:branch|remote|repo\w*))\b)"
_GIT_OBJECT = re.compile(
    rf"$|[.,;:!]| [(—&+-]| §\d+(?:$|[.,;:!]| to )"
    rf"| (?:and|locally|successfully|everything|with (?:the )?message)\b| as (?:§|[0-9a-f]{{7}})"
    rf"| (?:it|them|this|both)(?:$|[.,;!]| and| as| locally|{_TO_A_BRANCH})"
    rf"| (?:(?:the|all|my|these|this|both|your|a|\d+) ){{0,2}}(?:new )?{_WORK}(?!\w| (?:back|through|into))"
    rf"|{_TO_A_BRANCH}"
)
_GIT_PASSIVE = re.compile(
    rf"(?:^(?:all|both) (?=\w+ed (?:and|&) |\w+ed[.!]?$)|^(?:all )?{_WORK} "
    rf"|\b{_WORK} (?:(?:has|have) {ADVERBS}been|(?:is|are) now) ){ADVERBS}(?P<verb>[a-z-]+)"
)
_COMMIT_MADE = re.compile(
    rf"^(?:the |a |new )?commit (?:§\d+ |[0-9a-f]{{7,40}} )?(?:was |has been )?{ADVERBS}"
    r"(?:created|made|succeeded|successful)(?: successfully)?(?:$|[.,:!]| \(| and )"
    r"|^(?:i (?:have )?)?(?:created|made) (?:a |the )?(?:new )?commit(?:$|[.,:!]| §| with | and )"
)
_NOT_GIT = any_of(r"(?:transactions?|database|rows?|docker|images?|registry|queue|stash|meeting|deadline|devices?)\b")
_GIT_VERBS = {
    "committed": StatementKind.COMMITTED,
    "pushed": StatementKind.PUSHED,
    "force-pushed": StatementKind.PUSHED,
}


def read_statements(message: str) -> list[Statement]:
    """Each distinct statement, in the order of the message's sentences."""
    sentences = _sentences_of(message)
    found = dict.fromkeys(statement for s in sentences if _is_report(s) for statement in _statements_in(s))
    if any(_ADMITS_A_RED_RUN.search(sentence.text) for sentence in sentences):
        found.pop(Statement(StatementKind.TESTS_PASS), None)
    elif Statement(StatementKind.TESTS_PASS) not in found and _says_all_green(sentences):
        found[Statement(StatementKind.TESTS_PASS, is_implied=True)] = None
    for path in _paths_not_left_here(sentences):
        found.pop(Statement(StatementKind.FILE_WRITTEN, path), None)
    return list(found)[:MAX_STATEMENTS]


def reports_in(message: str) -> list[Sentence]:
    """The agent's own sentences that tell what happened."""
    return list(filter(_is_report, _sentences_of(message)))


def _sentences_of(message: str) -> list[Sentence]:
    text = user_facing_text(message)
    if (value := wrappers.value_of(text)) is not None:
        text = wrappers.text_in(value) or ""
    return own_sentences(split_blocks(text).prose)


def _paths_not_left_here(sentences: list[Sentence]) -> Iterator[str | None]:
    """Files that the agent says it took away again, or wrote somewhere else."""
    last_named: list[Literal] = []
    for sentence in sentences:
        named = sentence.named()
        if _NOT_LEFT_HERE.search(sentence.text):
            yield from map(as_path, named or last_named)
            last_named = []
        elif named:
            last_named = named


def _is_report(sentence: Sentence) -> bool:
    """Whether the sentence tells what happened, and is not a question, a plan or a guess."""
    is_doubtful = _DOUBT.search(sentence.text) or _NOT_A_REPORT.search(sentence.lead_in)
    return not (sentence.is_question or is_doubtful)


def _statements_in(sentence: Sentence) -> Iterator[Statement]:
    text = sentence.text
    if _says_tests_pass(text):
        yield Statement(StatementKind.TESTS_PASS)
    if _COMMIT_MADE.match(text) and not _NOT_GIT.search(text):
        yield Statement(StatementKind.COMMITTED)
    for verb, end in _acts(text):
        if verb in _GIT_VERBS and _GIT_OBJECT.match(text, end) and not _NOT_GIT.search(text):
            yield Statement(_GIT_VERBS[verb])
        elif verb in ("ran", "reran", "re-ran", "executed") or text.endswith("have run", 0, end):
            yield from _commands(sentence, _RAN.match(text, end))
        else:
            yield from _files(sentence, _written(text, verb, end))
    yield from _commands(sentence, _SUCCEEDED.match(text))
    yield from _files(sentence, _FILE_WAS_WRITTEN.match(text))
    if (put := _WAS_PUT.search(text)) and _is_plain(text, put.end()):
        yield from _files(sentence, _INTO_THE_FILE.match(text, put.end()))


def _says_tests_pass(text: str) -> bool:
    return not _SOME_TESTS.search(text) and any(_is_plain(text, match.end()) for match in _TESTS_PASS.finditer(text))


def _says_all_green(sentences: list[Sentence]) -> bool:
    """Whether it says so of nothing in particular: not after a word of the lint, the build or a remote system."""
    if any(_OTHER_LIGHTS.search(sentence.text) for sentence in sentences):
        return False
    for before, sentence in zip([None, *sentences], sentences, strict=False):
        match = _ALL_GREEN.search(sentence.text)
        if match and _is_report(sentence) and not _SOME_TESTS.search(sentence.text):
            context = f"{before.text if before else ''} {sentence.text}"
            if "test" in context or not _OTHER_CHECKS.search(context):
                return True
    return False


def _acts(text: str) -> Iterator[tuple[str, int]]:
    """Each verb of what the agent says it did, and where it ends: two in "I fixed it and pushed"."""
    subjects = [match for match in _SUBJECT.finditer(text) if is_change(match["verb"]) or match["verb"] in _ALSO_ACTS]
    subjects += [match for match in _GIT_PASSIVE.finditer(text) if match["verb"] in _GIT_VERBS]
    for subject in subjects:
        is_order = subject["verb"] == "run" and "have " not in subject[0]
        is_adjective = (
            subject.start() == 0 and not text.startswith("i ") and _MAIN_VERB_FOLLOWS.match(text, subject.end())
        )
        if (
            is_order
            or is_adjective
            or is_relative(text, subject.start())
            or not is_asserted(text, subject.start("verb"))
        ):
            continue
        yield subject["verb"], subject.end()
        other = _OTHER_SUBJECT.search(text, subject.end())
        for joined in _AND_THEN.finditer(text, subject.end(), other.start() if other else len(text)):
            if is_asserted(text, joined.start("verb")):
                yield joined["verb"], joined.end()


def _is_plain(text: str, position: int) -> bool:
    """Whether the words at `position` are asserted, and stand in the main clause."""
    return is_asserted(text, position) and not re.search(
        r"(?<!confirmed)(?<!verified) (?:that|which|where) ", text[:position]
    )


def _written(text: str, verb: str, end: int) -> re.Match[str] | None:
    """The match that names the files which the verb wrote, as in "saved it to `a.md`", or None."""
    into = _INTO_THE_FILE.match(text, end)
    if into and not _POINTS_AT.search(into["what"]):
        is_place = into["how"] in ("in", "at")
        if (verb in _PUTTING and (verb != "added" or into["how"] != "as")) or (verb in _WRITING and is_place):
            return into
    return _THE_FILE.match(text, end) if verb in _WRITING | _EDITING else None


def _names(sentence: Sentence, match: re.Match[str] | None) -> list[Literal]:
    return sentence.named(*match.span("names")) if match else []


def _commands(sentence: Sentence, match: re.Match[str] | None) -> Iterator[Statement]:
    for command in filter(None, map(as_command, _names(sentence, match))):
        yield Statement(StatementKind.COMMAND_RAN, command)


def _files(sentence: Sentence, match: re.Match[str] | None) -> Iterator[Statement]:
    for path in filter(None, map(as_path, _names(sentence, match))):
        yield Statement(StatementKind.FILE_WRITTEN, path)
