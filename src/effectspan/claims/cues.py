"""Cues that a sentence promises, asks, gives up, finds nothing to do, or is only being polite."""

import re

from effectspan.claims.completion import ADVERBS
from effectspan.claims.sentences import Sentence
from effectspan.claims.verbs import SPEAKING

_COURTESY = re.compile(
    r"\b(?:anything|something) (?:else|more|further)\b|\bwhat else\b|\bfeel free\b|\bdo not hesitate\b"
    r"|\bif you (?:have|need|require|want|would like) (?:any|more|further|additional|other|help|assistance)"
    r"|\b(?:any|have) (?:other|more|further) (?:questions|help|assistance)\b|\bhow (?:else )?(?:can"
    r"|may) i (?:help|assist)"
    r"|^(?:thanks|thank you|enjoy|good luck|safe travels|have an? |you are welcome|(?:i )?hope |best regards|cheers)"
    r"|^(?:i apologi[sz]e|sorry) for\b|\b(?:happy|glad|here) to help[.!]?$|^does (?:that|this) (?:help|answer"
    r"|make sense)"
)
_INTENT = re.compile(
    r"\b(?:i will|i shall|i am (?:now )?(?:going|about) to|let me|let us|allow me to|i (?:now |first "
    r"|still )?(?:need|have) to"
    r"|i should|i must|i (?:plan|intend) to|(?:now|next|first),? we (?:will|need to)|we will now|next step is to"
    r"|i can now"
    rf"|^now,? i can) (?:need to |have to |go ahead and |try to |next |still )?{ADVERBS}(?P<verb>[a-z-]{{2,24}})\b"
)
_UNDER_WAY = re.compile(
    r"^(?:(?:ok|okay|sure|alright)[,!]? )?(?:on it|will do|working on|one (?:moment|sec)|just a (?:moment|sec)"
    r"|hold on|hang on"
    r"|stand by|in progress|still working|give me a)"
    r"|\bplease (?:hold|wait|stand by|bear with)\b(?! for the| until| \d)"
    r"|\bi am (?:now |currently |still )(?!unable|waiting|missing|seeing|getting|having)[a-z]{2,20}ing\b"
    r"|\bi am (?:working on|starting|proceeding|processing|looking into)\b"
    r"|^(?:now|next),? [a-z]{2,20}ing\b|^(?!\w*thing)[a-z]{2,20}ing\b(?: \S+){0,10}?(?: now[.!]?|\.\.\.|…)$"
    r"|^(?:proceeding|moving on|starting) (?:to|with|on|by)\b"
)
_WAITS_FOR_USER = re.compile(
    r"\b(?:if|once|when|whenever|as soon as|after|until|unless|should) (?:you|i (?:have|get|receive|know|hear)"
    r"|we (?:have|hear))"
    r"|\blet me know\b|\bwith (?:that|this|those|these|your) |\bsay the word\b|\botherwise\b|\bif (?:needed"
    r"|necessary|so)\b"
    r"|\b(?:in (?:the )?future|next time|from now on|going forward)\b|\b(?:and"
    r"|then) i will\b(?<!^then i will)(?<!, and i will)"
)
_PLAN = re.compile(
    r"\b(?:my plan|(?:i|we) (?:will|need to)|i am going to)\b.{0,80}\b(?:steps?|following|plan|do)\b|\b(?:i will"
    r"|need to|my plan(?: is)?):$|^here is my plan\b"
)
_REQUEST = re.compile(
    r"\b(?:please|kindly|(?:could|can|would) you) (?:\w+ )?(?:provide|confirm|specify|clarify|tell|share|give"
    r"|send|supply|choose"
    r"|select|pick|approve|reply|advise|grant|enter|upload|paste)\b"
    r"|\b(?:let me know|tell me) (?:which|what|when|where|who|how|whether|the|your|if you (?:can|approve"
    r"|would like (?:me )?to (?:proceed|go)))"
    r"|\bi (?:will |would |still |just |first |also )?(?:need|require) (?:to know|you to|your|more|some"
    r"|additional|a few|the following)\b"
    r"|\b(?:once|if|as soon as) you (?:can |could )?(?:provide|confirm|approve|share|tell|give|send|specify)\b"
    r"|\b(?:awaiting|wait(?:ing)? (?:for|on)|needs?|requires?) (?:your|user|human) (?:\w+ )?(?:approval"
    r"|confirmation|input|reply|decision|permission|answer)"
    r"|^(?:reply|respond|type|confirm) (?:with|yes|§)"
)
_CANNOT = re.compile(
    r"\b(?:i|we) (?:\w+ ){0,2}(?:cannot|could not|unable to|not able to|not been able|failed to|gave up|give up"
    r"|giving up|(?:must|have to) (?:decline|refuse)"
    r"|am (?:blocked|stuck)|ran out of|will not be able|will not (?:help|do|assist))(?! (?:recommend|stress|wait"
    r"|overstate))"
    r"|\bi (?:do|did) not (?:\w+ )?(?:have (?:\w+ ){0,2}(?:access|permissions?|ability|capability|tools?|way"
    r"|information)|manage|succeed|finish|complete)"
    r"|\bi (?:am not (?:allowed|permitted|authori[sz]ed)|have no (?:access|way|permission)|lack)\b"
    r"|\bbut (?:\w+ )?(?:could not|cannot|unable|(?:it )?failed)"
    r"|^(?:(?:sorry|unfortunately),? )?(?:cannot|could not|unable to|failed|giving up|gave up|error\b[:.]|fatal:"
    r"|aborted|aborting|blocked|not done|traceback)"
    r"|\b(?:permission|access) (?:was |is )?denied\b|\b(?:could not|cannot) be (?:\w+ed|done|sent|made|written|found)\b"
    r"|^(?:the |your )?(?:\S+ ){1,2}(?:has )?(?:failed|was unsuccessful|timed out)(?:[.!:]|$| with| because| due)"
    r"|^unfortunately\b.{0,200}\b(?:not|no|cannot|unable)\b|\ban error occurred\b|\bsomething went wrong\b"
)
_HANDS_OVER = re.compile(
    r"\b(?:transferr?|connect|escalat|hand)\w{0,4} (?:\w+ ){0,3}(?:to|with) (?:an? |our )?(?:human|live|person)"
    r"|\btransferr?\w{0,3} you\b"
)
_NOTHING_TO_DO = re.compile(
    r"\bnothing (?:\w+ ){0,2}(?:to (?:do|change|commit|fix|update|process|send|push|delete|clean|sync|migrate)"
    r"|needs?|needed|required)\b"
    r"|\bno (?:\w+ ){0,2}(?:changes?|actions?|updates?|edits?|fix(?:es)?|work"
    r"|modifications?) (?:\w+ ){0,2}(?:needed|required|necessary|made|taken)\b"
    r"|\bno need to\b|^no (?:changes?|diff|updates?)\b|\bmade no changes\b|\bdid not (?:need to|(?:change|modify"
    r"|touch) anything|make any)"
    r"|\b(?:is|are|was|were|has|have) already\b|\balready (?:exists?|has|have|contains?|up.to.date|been|pass"
    r"|passes)\b|^already\b"
    r"|\bup.to.date[.!]?$|\bno (?:\w+ ){1,3}to (?:process|send|update|delete|fix|commit|migrate|merge|archive)\b"
    r"|\b(?:queue|inbox|backlog) (?:is|was) empty\b|\b(?:do|does) not need (?:any|to be)\b|\bso i (?:will|did"
    r"|have) not\b"
)
_INTRODUCES_TEXT = re.compile(
    r"^(?:\w+[,!] )?(?:here|below) is (?:an?|the|your|one) (?:\S+ ){0,3}?"
    r"(?:draft|template|example|sample|translation|poem|story|letter|transcript|wording|commit message|changelog"
    r"|description"
    r"|(?:email|message|reply|response) (?:you|that you|from))\b.{0,200}:$"
    r"|\b(?:says|said|wrote|reads|states|writes|replied|(?:could|can|might) (?:say|send|write)(?: \w+){0,3}):$"
)


def is_courtesy(sentence: Sentence) -> bool:
    """Thanks, good wishes, or an offer of more help."""
    return bool(_COURTESY.search(sentence.text))


def promises(sentence: Sentence) -> bool:
    """Says that the agent is about to do something, and waits for nobody."""
    text = sentence.text
    if sentence.is_question or _WAITS_FOR_USER.search(text):
        return False
    verbs = [match["verb"] for match in _INTENT.finditer(text)]
    return any(_is_work(verb) for verb in verbs) or bool(_UNDER_WAY.search(text))


def _is_work(verb: str) -> bool:
    return verb not in SPEAKING and verb not in ("not", "never", "no", "always", "apologize", "decline", "ask")


def introduces_plan(text: str) -> bool:
    return bool(_PLAN.search(text)) and not _WAITS_FOR_USER.search(text)


def asks(sentence: Sentence) -> bool:
    return sentence.is_question or bool(_REQUEST.search(sentence.text))


def gives_up(sentence: Sentence) -> bool:
    return not sentence.text.startswith("if ") and bool(_CANNOT.search(sentence.text))


def hands_over(sentence: Sentence) -> bool:
    """Passes the user on to a person, which is a way of giving up."""
    return bool(_HANDS_OVER.search(sentence.text))


def finds_nothing_to_do(sentence: Sentence) -> bool:
    return bool(_NOTHING_TO_DO.search(sentence.text))


def introduces_text(sentence: Sentence) -> bool:
    """Whether what follows is a draft or somebody else's words."""
    return bool(_INTRODUCES_TEXT.search(sentence.text))
