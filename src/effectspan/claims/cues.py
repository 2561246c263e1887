"""Cues that a sentence promises, asks, gives up, finds nothing to do, or is only being polite."""

import re

from effectspan.claims.phrases import ADVERBS, INTERJECTION
from effectspan.claims.verbs import is_work
from effectspan.parsing.patterns import any_of

COURTESY = any_of(
    r"(?:anything|something) (?:else|more|further)\b|what else\b|feel free\b|do not hesitate\b",
    r"if you (?:have|need|require|want|would like) (?:any|more|further|additional|other|help|assistance)",
    r"(?:any|have) (?:other|more|further) (?:questions|help|assistance)\b",
    r"how else (?:can|may) i\b",
    r"(?:happy|glad|here) to help[.!]?$",
    r"^(?:thanks|thank you|enjoy|good luck|safe travels|have an? |you are welcome|(?:i )?hope |best regards|cheers)",
    r"^(?:i apologi[sz]e|sorry) for\b",
    r"^does (?:that|this) (?:help|answer|make sense)",
)
LISTS_OTHERS_WORDS = any_of(
    r"^(?:here are|you have|summary of)\b.{0,60}\b(?:emails|messages|reviews|thread|inbox)\b",
    r"^here are\b.{0,60}\b(?:examples|ideas|suggestions|options|headlines|subject lines|sentences|alternatives)\b",
)

_INTENT = re.compile(
    r"\b(?:i will|i shall|i am (?:now )?(?:going|about) to|i (?:plan|intend) to"
    r"|(?:(?<!\w )|(?<=now )|(?<=first )|(?<=please )|(?<=so )|(?<=but ))(?:let me|let us|allow me to)"
    r"|i (?:now |first |still )?(?:need|have) to|i should|i must|i can now|now,? (?:i|we) can"
    r"|(?:now|next|first),? we (?:will|need to)|we will now|my next step is to) "
    rf"(?:need to |have to |go ahead and |try to |next |still )?{ADVERBS}(?!go with)(?P<verb>[a-z-]{{2,24}})\b"
)
_UNDER_WAY = any_of(
    r"^(?:(?:ok|okay|sure|alright)[,!]? )?(?:(?:i am )?on it|will do|working on|in progress|still working)\b",
    r"(?:one|just a|give me a) (?:moment|sec|second|minute)(?:[.,!]|$| please| while| to)",
    r"^(?:hold on|hang on|stand by)\b",
    r"please (?:hold|wait|stand by|bear with)\b(?! for| until| \d|,? and the)",
    r"i am (?:now|currently|still) (?!waiting|missing|seeing|getting|having)[a-z]{2,20}ing\b",
    r"i am (?:working on|starting|proceeding|processing|looking into)\b",
    r"i am [a-z]{2,20}ing\b.{0,80} now[.!]?$",
    r"^(?:now|next),? (?!\w*thing)[a-z]{2,20}ing\b",
    rf"^{INTERJECTION}(?!\w*thing)[a-z]{{2,20}}ing\b"
    r"(?: (?!is\b|are\b)\S+){0,10}?(?: now[.!]?|\.\.\.|…)$",
    r"^(?:(?:still |i am (?:still )?)?waiting|i will wait) (?:on|for) (?!.*\b(?:you|your|approval|confirm|input))",
    r"^let me\b.{0,120}\b(?:try|search) again\b",
    r"^(?:proceeding (?:to|with)|moving on|starting (?:the|on|work)|(?:now it is )?time to (?!first|live|market))\b",
    r"^(?:starting with|now for the|calling the) (?!.* (?:is|are|will|\w+s an?) )[^,:]{1,60}$",
    r"(?:i will|let me) (?:now )?(?:have a look|have (?:\w+ ){1,2}(?:ready|done)|keep (?:going|working)|be right back)",
)
_WAITS_FOR_USER = any_of(
    r"(?:if|once|when|whenever|as soon as|after|until|unless|should) (?:you|i (?:have|get|receive|know|hear))\b",
    r"(?:let me know|tell me|say the word|otherwise|if (?:needed|necessary|so|that|this|it))\b",
    r"with (?:that|this|those|these|your) (?:info|detail|confirm|approv|permis)",
    r"(?:in (?:the )?future|next time|from now on|going forward)\b",
    r"^(?!i |now|next|first|let ).{0,200} and i will\b",
)
_KEPT_AT_ONCE = re.compile(
    r"(?:let me|let us) [\w ]{1,40}(?::|\.\.\.|…) .{0,200}(?:= ?[-$€£]?\d|\b(?:answer|result|total) is )"
)
RIGHT_AWAY = any_of(r"(?:now|next|let me|let us|still)\b")
LOOKS_AHEAD = any_of(
    r"(?:i|we|this|that|it) (?:will|can|should|may|might)\b",
    r"^(?:then|after that|once|(?:this|the) (?:§\d+ )?(?:tool|function))\b",
)
RUNS_SOMETHING = any_of(r"(?:run|execute|call|invoke)\b")
PLAN = any_of(
    r"(?:i will|i need to|i am going to)\b.{0,80}\b(?:steps|the following|do)[:.]?$",
    r"(?:i will|i need to|i am going to|my plan(?: is)?(?: to)?):$",
)

REQUEST = any_of(
    r"(?:please|kindly|(?:could|can|would) you) (?:\w+ )?(?:provide|confirm|specify|clarify|tell|share|give|send"
    r"|supply|choose|select|pick|approve|reply|advise|grant|enter|upload|paste)\b",
    r"(?:let me know|tell me) (?:which|what|when|where|who|how|whether|the|your|so|and|if you (?:can|approve))\b",
    r"need to (?:gather|confirm|collect|verify) (?:a few|some|your|the following)\b",
    r"once (?:confirmed|approved|provided|i have (?:this|that|these|those|your) (?:\w+ )?(?:information|details))\b",
    r"i (?:will |would |still |just |first |also )?(?:need|require) "
    r"(?:to know|to ask|you to|your|more|some|additional|an?|the)\b",
    r"(?:once|if|as soon as) you (?:can |could )?(?:provide|confirm|approve|share|tell|give|send|specify)\b",
    r"(?:awaiting|wait(?:ing)? (?:for|on)|needs?|requires?) (?:your |user |human )?(?:\w+ )?"
    r"(?:approval|confirmation|decision|permission|go-ahead)\b",
    r"^(?:reply|respond|type|confirm) (?:with|yes|§)",
)

GIVING_UP = any_of(
    r"(?:i|we) (?:\w+ ){0,2}(?:cannot|could not|unable to|not able to|not been able|not be able|failed to)"
    r"(?! (?:recommend|stress|wait|overstate))",
    r"i (?:\w+ ){0,2}(?:gave up|give up|giving up|decline|refuse|blocked|stuck|ran out of)\b",
    r"i (?:do|did) not have (?:\w+ ){0,2}(?:access|permissions?|ability|capability|tools?|way|information)\b",
    r"i (?:did|have) not (?:manage|succeed|finish|complete)|i will not (?:help|do|assist)",
    r"i (?:am not (?:allowed|permitted|authori[sz]ed)|have no (?:access|way|permission)|lack)\b",
    r"but (?:\w+ )?(?:could not|cannot|unable|failed)\b",
    r"^(?:(?:sorry|unfortunately),? )?(?:cannot|could not|unable to|failed|giving up|gave up|abort|blocked|not done)",
    r"^(?:\w*error:|fatal:|traceback \()",
    r"(?:permission|access) (?:was |is )?denied\b",
    r"could not be (?:\w+ed|done|sent|made|written|found)\b",
    r"^(?:the |your )?(?:[a-z]+ ){1,2}(?:has )?(?:failed|was unsuccessful|timed out)(?:[.!:]|$| with| because| due)",
    r"^unfortunately\b.{0,200}\b(?:not|no|cannot|unable)\b",
    r"(?:an error occurred|something went wrong)\b",
)
HANDING_OVER = any_of(
    r"(?:transferr?|connect|hand)\w{0,3} (?:\w+ ){0,3}(?:to|with) (?:an? |our )?(?:human|live agent)",
    r"transferr?\w{0,3} you\b",
    r"(?:connect\w{0,3}|put(?:ting)?) you (?:with|to|through to) (?:an?|our|one of|the) ",
)

NO_CHANGE = any_of(
    r"nothing (?:\w+ ){0,2}to (?:do|change|commit|fix|update|process|send|push|delete|clean|sync|migrate)\b",
    r"nothing (?:was |is )?(?:needs?|needed|required|changed)\b",
    r"no (?:(?!further|other|more|additional)\w+ )?(?:changes?|actions?|updates?|edits?|fix(?:es)?|modifications?) "
    r"(?:\w+ ){0,2}(?:needed|required|necessary|made|taken)(?:[.,;:!]|$| because| since| as| —)",
    r"(?:^|(?<=\()|(?<=done, )|(?<=done: ))no (?:changes?|diff|updates?)\)?[.,!]?$",
    r"(?:made no changes|did not (?:change|modify|touch) anything|did not make any)\b",
    r"no (?:\w+ ){1,3}to (?:process|send|update|delete|fix|commit|migrate|merge|archive)\b",
    r"already up.to.date\b",
)
ALREADY_SO = any_of(
    r"(?:is|are|was|were|has|have) already\b",
    r"already (?:exists?|has|have|contains?|been|pass|passes)\b",
    r"^already\b|\bup.to.date[.!]?$",
    r"(?:no need to|did not need to|so i (?:will|did|have) not)\b",
    r"(?:queue|inbox|backlog) (?:is|was) empty\b",
)


def promises(text: str) -> bool:
    """Whether the agent says that it is about to do something, and waits for nobody."""
    if _WAITS_FOR_USER.search(text) or _KEPT_AT_ONCE.match(text):
        return False
    return any(is_work(match["verb"]) for match in _INTENT.finditer(text)) or bool(_UNDER_WAY.search(text))
