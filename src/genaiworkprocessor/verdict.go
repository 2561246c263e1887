package genaiworkprocessor

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const maxTextLength = 512

// verdict is the rule. The first matching row wins.
func (f *facts) verdict() string {
	changed := f.effects > 0
	trustedZero := f.effects == 0 && f.status == "complete"
	unfinished := "failed"
	if changed {
		unfinished = "incomplete"
	}
	switch {
	case f.finish == unstated || f.malformed != "":
		return "unknown"
	case f.forbidden > 0 || (f.expectation == "forbidden" && changed):
		return "forbidden_effect"
	case f.finish == paused:
		return "paused"
	case (f.finish == limit || f.finish == refused) && f.owed():
		return "stopped_short"
	case f.finish != success:
		return unfinished
	case f.owed() && trustedZero:
		return "zero_effect"
	case f.checksFailed > 0:
		return "contradicted"
	case f.checksUnknown > 0 || !(changed || trustedZero):
		return "unknown"
	case f.checksPassed > 0:
		return "verified"
	case f.claim == "gave_up" || f.claim == "in_progress":
		return unfinished
	case changed:
		return "changed"
	}
	return "no_change"
}

func (f *facts) owed() bool {
	switch {
	case f.claim == "nothing_to_do" && f.claimSource == "explicit":
		return false
	case f.expectation == "":
		return f.claim == "" || f.claim == "done" || f.claim == "in_progress"
	}
	return f.expectation == "required" || (f.expectation == "optional" && f.claim == "done")
}

// settled reports whether the verdict would stay the same after an effect, and after the last gap closed.
func (f *facts) settled() bool {
	if f.effects > 0 {
		return true
	}
	withEffect, withoutGaps := *f, *f
	withEffect.effects = 1
	if f.effects == 0 {
		withoutGaps.status = "complete"
	}
	return withEffect.verdict() == f.verdict() && withoutGaps.verdict() == f.verdict()
}

// putJudgement writes the attributes that judging adds.
func (f *facts) putJudgement(attributes pcommon.Map, gaps []string) {
	verdict := f.verdict()
	attributes.PutStr(attrVerdict, verdict)
	attributes.PutBool(attrFlagged,
		verdict == "zero_effect" || verdict == "contradicted" || verdict == "forbidden_effect" || verdict == "stopped_short")
	attributes.PutStr(attrVerdictSource, "collector")
	attributes.PutStr(attrExplanation, printable("The run "+f.explain(verdict, gaps)+"."))
}

var (
	endingPhrases = map[ending]string{
		success: "finished successfully", failure: "ended with an error", limit: "hit a limit",
		refused: "was refused by the model", cancelled: "was cancelled", paused: "is paused, waiting for approval or input",
	}
	claimPhrases = map[string]string{
		"done": "said it was done", "in_progress": "promised more work and stopped", "needs_input": "asked for input",
		"answered": "gave an answer", "nothing_to_do": "said there was nothing to do", "gave_up": "gave up",
	}
)

func (f *facts) explain(verdict string, gaps []string) string {
	why := ""
	if len(gaps) > 0 {
		why = " (" + strings.Join(gaps[:min(len(gaps), 2)], "; ") + ")"
	}
	if f.malformed != "" {
		return "can't be judged, because " + f.malformed + " has an invalid value"
	}
	if f.finish == unstated {
		return "can't be judged, because how it ended is not known" + why
	}
	ended := endingPhrases[f.finish]
	if f.finish == success {
		ended = cmp.Or(claimPhrases[f.claim], ended)
	}
	switch {
	case verdict == "paused":
		return ended
	case verdict == "zero_effect":
		return ended + ", but nothing changed in any process that reported on it"
	case verdict == "no_change":
		return ended + " and changed nothing, which was allowed"
	case verdict == "forbidden_effect":
		return ended + ", but it made " + counted(cmp.Or(f.forbidden, f.effects), "forbidden change")
	case verdict == "contradicted":
		return ended + ", but " + counted(f.checksFailed, "check") + " failed"
	case verdict == "verified":
		return ended + ", and " + counted(f.checksPassed, "check") + " passed"
	case verdict == "unknown" && f.checksUnknown > 0:
		return ended + ", but " + counted(f.checksUnknown, "check") + " gave no answer"
	case verdict == "unknown":
		return ended + ", but its effects were not fully observed" + why
	case verdict == "stopped_short":
		ended += " before its work was done"
	}
	if f.effects > 0 {
		return ended + ", with " + counted(f.effects, "effect") + " observed"
	}
	return ended + ", with no effect observed"
}

func counted(number int64, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// printable makes text from a span one bounded line of valid UTF-8.
func printable(text string) string {
	if len(text) > maxTextLength {
		text = text[:maxTextLength-len("…")] + "…"
	}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' {
			return strings.Map(printableRune, text)
		}
	}
	return text
}

func printableRune(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}
