"""English verbs, sorted by whether doing them changes anything."""

from effectspan.claims.phrases import words

# Past tenses and participles of verbs that leave something different in the world.
_CHANGED = words("""
    accepted activated added addressed adjusted allocated amended appended applied approved archived armed arranged
    assigned attached authorised authorized backed backfilled backported banned billed blocked booked bookmarked
    bought built bumped canceled cancelled changed charged cherry-picked cleaned cleared cloned closed commented
    committed completed compressed configured connected consolidated converted copied corrected created credited
    deactivated debited declined decommissioned decreased deducted deduplicated deleted delivered deployed deposited
    disabled discarded disconnected dismissed dispatched documented downgraded downloaded drafted dropped edited
    emailed emptied enabled encrypted enrolled escalated exchanged expanded exported extended filed filled finalised
    finalized finished fixed flushed forked formatted forwarded froze frozen generated granted hardened implemented
    imported improved increased indexed initialised initialized initiated inlined inserted installed integrated
    introduced invited invoiced issued killed labeled labelled landed launched linked locked logged lowered made
    mailed marked merged messaged migrated modified moved muted notified onboarded opened optimised optimized ordered
    overwritten overwrote paid patched paused pinged pinned placed populated ported posted postponed processed
    promoted provisioned pruned published purchased purged pushed put queued raised rebased rebooted recorded redeemed
    reduced refactored refreshed refunded registered reimbursed rejected released removed renamed renewed repaired
    replaced replied requested reserved reset resolved responded restarted restored restructured resumed reversed
    reverted revised revoked rolled rotated saved scaffolded scaled scheduled sent set settled shared shipped signed
    simplified snoozed sold split squashed staged starred stashed stored stripped submitted subscribed suspended
    swapped switched synced synchronized tagged terminated texted tidied tightened toggled transferred trashed
    triggered trimmed turned tweaked unarchived unblocked undid undone uninstalled unlinked unlocked unmuted unpinned
    unsubscribed updated upgraded uploaded voided waived wiped wired withdrawn withdrew written wrote
    cordoned drained freed guarded hid hidden hoisted redacted resized shut shrank shrunk silenced torn tore truncated
""")
_PREFIXES = ("re-", "re", "force-", "auto-")
_NOT_PREFIXED = words("reported resigned returned")  # these only look like a prefix and a change

# Past forms of looking, thinking, saying and trying.
_LOOKED = words("""
    accessed analysed analyzed answered asked assessed assumed attempted audited based browsed calculated called
    categorised categorized checked chose chosen classified collected combined compared compiled computed concluded
    confirmed considered consulted counted covered cross-checked cross-referenced debugged decided derived described
    detailed detected determined diagnosed discovered discussed double-checked encountered enjoyed estimated evaluated
    examined excluded executed exhausted experienced explained explored extracted failed fetched figured filtered
    finished flagged focused followed found gathered grouped helped highlighted identified ignored included inspected
    interpreted investigated isolated learned liked limited listed loaded located looked loved managed mapped matched
    measured mentioned missed misunderstood mixed narrowed needed noted noticed observed obtained omitted organised
    organized outlined overlooked parsed picked pinpointed prepared presented proposed provided pulled queried ran
    ranked reached read realised realized received recommended rephrased reproduced researched retried retrieved
    returned reviewed rounded scanned searched selected showed skimmed skipped solved sorted spotted started stopped
    studied suggested summarised summarized tested traced tracked translated tried used validated verified viewed
    visited waited walked wanted worked
    agreed apologised apologized appreciated asked averaged believed concentrated contemplated continued depended
    disagreed doubted expected favored favoured feared forecasted glanced guessed hoped hunted imagined inferred
    intended interested judged listened meant misinterpreted multiplied opted paraphrased perused planned pondered
    predicted preferred presumed probed profiled quoted rated reasoned recalled recognised recognized referred
    remembered reported scored scoured scraped seemed surveyed suspected tallied totaled totalled uncovered weighed
    witnessed wondered
    aggregated approximated benchmarked brainstormed clarified clicked condensed contrasted correlated crawled decoded
    deduced delved disregarded distilled divided double-clicked eyeballed framed glossed grepped hovered hypothesised
    hypothesized illustrated itemised itemized misquoted misstated misspelled monitored navigated overestimated
    overstated prioritised prioritized re-checked re-examined re-verified rechecked reconsidered revisited sampled
    sanity-checked scrolled sifted sketched spot-checked stepped stumbled subtracted summed synthesised synthesized
    tabulated treated underestimated watched zoomed
""")

# Changes that are as often a step in working out an answer, which leaves nothing behind.
_STEPS = words("""
    adjusted applied cleaned converted dropped expanded indexed processed reduced reversed set simplified split
""")

# Plain forms of verbs that are carried out by the message itself, or that promise no work.
_NO_WORK = words("""
    admit always answer apologise apologize ask assume be break clarify consider decline describe elaborate emphasise
    emphasize explain give have help highlight hold illustrate keep know lay leave mention miss need never no not note
    outline play point recap recommend refrain refuse remain remember rephrase restate say share show skip stand stay
    stick stop stress suggest sum summarise summarize tell think wait walk
""")


def is_change(past_form: str) -> bool:
    """Whether a past tense or participle names a change, as "sent" and "rescheduled" do."""
    if past_form in _CHANGED:
        return True
    if past_form in _NOT_PREFIXED:
        return False
    return any(past_form.startswith(prefix) and past_form[len(prefix) :] in _CHANGED for prefix in _PREFIXES)


def is_plain_change(plain_form: str) -> bool:
    """Whether a verb's plain form names a change, as in "I was able to send it"."""
    pasts = (plain_form, plain_form + "d", plain_form + "ed", plain_form + plain_form[-1] + "ed")
    return plain_form in ("buy", "pay", "send", "write") or any(map(is_change, pasts))


def may_be_change(past_form: str) -> bool:
    """Whether a past form may name a change: a known one, or any regular verb that isn't a way of looking or saying."""
    regular = past_form.endswith("ed") and not past_form.endswith("eed")
    return is_change(past_form) or (regular and past_form not in _LOOKED)


def may_be_a_step(past_form: str) -> bool:
    """Whether a past form may name a step of a calculation, as "simplified" does and "emailed" doesn't."""
    return past_form in _STEPS or not is_change(past_form)


def is_work(plain_form: str) -> bool:
    """Whether "I will" and this word promise work: "check" and "send" do, and "explain" and "not" don't."""
    return plain_form not in _NO_WORK
