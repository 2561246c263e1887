package genaiworkprocessor

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const maxTextLength = 512

// verdict applies the rule, as src/effectspan/model/verdict.py does. The first matching row wins.
func (f *facts) verdict() string {
	changed := f.effects > 0
	trustedZero := f.effects == 0 && f.status == observationStatusComplete
	unfinished := verdictFailed
	if changed {
		unfinished = verdictIncomplete
	}
	switch {
	case f.finish == unstated || f.malformed != "":
		return verdictUnknown
	case f.forbidden > 0 || (f.expectation == expectationForbidden && changed):
		return verdictForbiddenEffect
	case f.finish == paused:
		return verdictPaused
	case (f.finish == limit || f.finish == refused) && f.owed():
		return verdictStoppedShort
	case f.finish != success:
		return unfinished
	case f.owed() && trustedZero:
		return verdictZeroEffect
	case f.checksFailed > 0:
		return verdictContradicted
	case f.checksUnknown > 0 || !(changed || trustedZero):
		return verdictUnknown
	case f.checksPassed > 0:
		return verdictVerified
	case f.claim == claimStatusGaveUp || f.claim == claimStatusInProgress:
		return unfinished
	case changed:
		return verdictChanged
	}
	return verdictNoChange
}

// owed reports whether the work had to have an effect.
func (f *facts) owed() bool {
	switch {
	case f.claim == claimStatusNothingToDo && f.claimSource == claimSourceExplicit:
		return false
	case f.expectation == "":
		return f.claim == "" || f.claim == claimStatusDone || f.claim == claimStatusInProgress
	}
	return f.expectation == expectationRequired || (f.expectation == expectationOptional && f.claim == claimStatusDone)
}

// settled reports whether the verdict would stay the same after an effect, and after the last gap closed.
func (f *facts) settled() bool {
	if f.effects > 0 {
		return true
	}
	withEffect, withoutGaps := *f, *f
	withEffect.effects = 1
	if f.effects == 0 {
		withoutGaps.status = observationStatusComplete
	}
	return withEffect.verdict() == f.verdict() && withoutGaps.verdict() == f.verdict()
}

// putJudgement writes the attributes that judging adds.
func (f *facts) putJudgement(attributes pcommon.Map, gaps []gap) {
	verdict := f.verdict()
	attributes.PutStr(attrVerdict, verdict)
	attributes.PutBool(attrFlagged,
		verdict == verdictZeroEffect || verdict == verdictContradicted || verdict == verdictForbiddenEffect || verdict == verdictStoppedShort)
	attributes.PutStr(attrVerdictSource, verdictSourceCollector)
	attributes.PutStr(attrExplanation, printable("The run "+f.explain(verdict, gaps)+"."))
}

var (
	endingPhrases = map[ending]string{
		success: "finished successfully", failure: "ended with an error", limit: "hit a limit",
		refused: "was refused by the model", cancelled: "was cancelled", paused: "is paused, waiting for approval or input",
	}
	claimPhrases = map[string]string{
		claimStatusDone:        "said it was done",
		claimStatusInProgress:  "promised more work and stopped",
		claimStatusNeedsInput:  "asked for input",
		claimStatusAnswered:    "gave an answer",
		claimStatusNothingToDo: "said there was nothing to do",
		claimStatusGaveUp:      "gave up",
	}
)

// explain returns what follows "The run" in the explanation.
func (f *facts) explain(verdict string, gaps []gap) string {
	why := ""
	if len(gaps) == 1 {
		why = " (" + gaps[0].sentence + ")"
	} else if len(gaps) > 1 {
		why = " (" + gaps[0].sentence + "; " + gaps[1].sentence + ")"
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
	case verdict == verdictPaused:
		return ended
	case verdict == verdictZeroEffect:
		return ended + ", but nothing changed in any process that reported on it"
	case verdict == verdictNoChange:
		return ended + " and changed nothing, which was allowed"
	case verdict == verdictForbiddenEffect:
		return ended + ", but it made " + counted(cmp.Or(f.forbidden, f.effects), "forbidden change")
	case verdict == verdictContradicted:
		return ended + ", but " + counted(f.checksFailed, "check") + " failed"
	case verdict == verdictVerified:
		return ended + ", and " + counted(f.checksPassed, "check") + " passed"
	case verdict == verdictUnknown && f.checksUnknown > 0:
		return ended + ", but " + counted(f.checksUnknown, "check") + " gave no answer"
	case verdict == verdictUnknown:
		return ended + ", but its effects were not fully observed" + why
	case verdict == verdictStoppedShort:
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
