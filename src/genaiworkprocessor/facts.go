package genaiworkprocessor

import (
	"iter"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	absent          = -1           // a count that is neither zero nor above zero
	maxList         = 16           // entries in an array attribute
	maxArtifacts    = 64           // entries in artifact.uris
	undeclaredScope = "tool calls" // the SDK's entry in observation.scopes when a run declares none
)

// An ending is a finish reason in one byte. Those above success did not finish their work.
type ending uint8

const (
	unstated ending = iota
	success
	failure
	limit
	refused
	cancelled
	paused
)

var finishReasonOf = []string{
	success: finishReasonSuccess, failure: finishReasonError, limit: finishReasonLimit,
	refused: finishReasonRefused, cancelled: finishReasonCancelled, paused: finishReasonPaused,
}

// endingOf returns the ending for a finish reason, or unstated for any other word.
func endingOf(reason string) ending { return ending(max(slices.Index(finishReasonOf, reason), 0)) }

func (e ending) String() string { return finishReasonOf[e] }

func (e *ending) UnmarshalText(text []byte) error {
	*e = endingOf(string(text))
	return nil
}

// facts are a span's gen_ai.work.* attributes. A string is empty when it is absent.
type facts struct {
	level, name                               string
	finish                                    ending
	claim, claimSource, expectation, status   string
	effects, forbidden, toolCalls             int64
	checksPassed, checksFailed, checksUnknown int64
	scopes, kinds, uris                       pcommon.Value
	gaps, gapCauses, gapSubjects              pcommon.Value // parallel arrays: see readGaps
	readBack, judged, judgedByCollector       bool
	malformed                                 string // a fact that the rule reads, and that has an invalid value
}

// readFacts reads the facts of a span. Its arrays are not copied, so they change when the attributes do.
func readFacts(attributes pcommon.Map) facts {
	f := facts{effects: absent, toolCalls: absent}
	for key, value := range attributes.All() {
		if strings.HasPrefix(key, attrPrefix) && value.Type() != pcommon.ValueTypeEmpty {
			f.read(key, value)
		}
	}
	return f
}

func (f *facts) read(key string, value pcommon.Value) {
	switch key {
	case attrLevel:
		f.level = value.Str()
	case attrName:
		f.name = value.Str()
	case attrFinishReason:
		f.finish = endingOf(f.listed(key, value, finishReasonValues))
	case attrClaimStatus:
		f.claim = f.listed(key, value, claimStatusValues)
	case attrClaimSource:
		f.claimSource = f.listed(key, value, claimSourceValues)
	case attrExpectation:
		f.expectation = f.listed(key, value, expectationValues)
	case attrObservationStatus:
		f.status = f.listed(key, value, observationStatusValues)
	case attrEffectCount:
		f.effects = f.count(key, value)
	case attrEffectForbiddenCount:
		f.forbidden = f.count(key, value)
	case attrCheckPassedCount:
		f.checksPassed = f.count(key, value)
	case attrCheckFailedCount:
		f.checksFailed = f.count(key, value)
	case attrCheckUnknownCount:
		f.checksUnknown = f.count(key, value)
	case attrToolCallCount:
		f.toolCalls = value.Int()
	case attrObservationScopes:
		f.scopes = value
	case attrObservationGaps:
		f.gaps = value
	case attrObservationGapCauses:
		f.gapCauses = value
	case attrObservationGapSubjects:
		f.gapSubjects = value
	case attrEffectKinds:
		f.kinds = value
	case attrArtifactURIs:
		f.uris = value
	case attrEffectEvidence:
		f.readBack = value.Str() == evidenceReadBack
	case attrVerdict:
		f.judged = true
	case attrVerdictSource:
		f.judgedByCollector = value.Str() == verdictSourceCollector
	}
}

// listed returns a string fact, and marks it as malformed unless it is one of the values.
func (f *facts) listed(key string, value pcommon.Value, values []string) string {
	if !slices.Contains(values, value.Str()) {
		f.malformed = key
	}
	return value.Str()
}

// count returns a count, and marks it as malformed if it is negative or no integer.
func (f *facts) count(key string, value pcommon.Value) int64 {
	if value.Type() != pcommon.ValueTypeInt || value.Int() < 0 {
		f.malformed = key
	}
	return value.Int()
}

// declaresScope reports whether the run named what counts. Effects anywhere else then don't.
func (f *facts) declaresScope() bool {
	declared := false
	for scope := range texts(f.scopes) {
		if scope == undeclaredScope {
			return false
		}
		declared = true
	}
	return declared
}

// texts yields the items of an array, and anything else as one item.
func texts(value pcommon.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		if value == (pcommon.Value{}) {
			return
		}
		if value.Type() != pcommon.ValueTypeSlice {
			yield(value.AsString())
			return
		}
		for _, item := range value.Slice().All() {
			if !yield(item.AsString()) {
				return
			}
		}
	}
}

// putTexts writes a list of at most maxList entries, or removes the attribute when there are none.
func putTexts(attributes pcommon.Map, key string, items []string) {
	if len(items) == 0 {
		attributes.Remove(key)
		return
	}
	list := attributes.PutEmptySlice(key)
	for _, item := range items[:min(len(items), maxList)] {
		list.AppendEmpty().SetStr(item)
	}
}
