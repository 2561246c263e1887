package genaiworkprocessor

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	prefix            = "gen_ai.work."
	attrLevel         = prefix + "level"
	attrName          = prefix + "name"
	attrFinishReason  = prefix + "finish_reason"
	attrClaimStatus   = prefix + "claim.status"
	attrClaimSource   = prefix + "claim.source"
	attrExpectation   = prefix + "expectation"
	attrStatus        = prefix + "observation.status"
	attrScopes        = prefix + "observation.scopes"
	attrGaps          = prefix + "observation.gaps"
	attrToolCalls     = prefix + "tool_call.count"
	attrEffects       = prefix + "effect.count"
	attrForbidden     = prefix + "effect.forbidden_count"
	attrKinds         = prefix + "effect.kinds"
	attrEvidence      = prefix + "effect.evidence"
	attrURIs          = prefix + "artifact.uris"
	attrDropped       = prefix + "artifact.dropped_count"
	attrChecksPassed  = prefix + "check.passed_count"
	attrChecksFailed  = prefix + "check.failed_count"
	attrChecksUnknown = prefix + "check.unknown_count"
	attrVerdict       = prefix + "verdict"
	attrFlagged       = prefix + "flagged"
	attrVerdictSource = prefix + "verdict_source"
	attrExplanation   = prefix + "explanation"

	absent          = -1 // a count that is neither zero nor above zero
	maxList         = 16
	maxArtifacts    = 64
	undeclaredScope = "tool calls"
)

var (
	claims       = []string{"done", "in_progress", "needs_input", "answered", "nothing_to_do", "gave_up"}
	claimSources = []string{"explicit", "message"}
	expectations = []string{"required", "optional", "forbidden"}
	statuses     = []string{"complete", "partial", "none"}
	effectKinds  = []string{"custom", "db", "file", "git", "http", "message"}
)

// An ending is a finish reason.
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

var finishReasons = []string{"success", "error", "limit", "refused", "cancelled", "paused"}

func endingOf(reason string) ending { return ending(slices.Index(finishReasons, reason) + 1) }
func (e ending) String() string     { return finishReasons[e-1] }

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
	scopes, gaps, kinds, uris                 pcommon.Value
	readBack, judged, judgedByCollector       bool
	malformed                                 string // a fact that the rule reads, and that has an invalid value
}

func readFacts(attributes pcommon.Map) facts {
	f := facts{effects: absent, toolCalls: absent}
	for key, value := range attributes.All() {
		if strings.HasPrefix(key, prefix) && value.Type() != pcommon.ValueTypeEmpty {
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
		f.finish = endingOf(f.listed(key, value, finishReasons))
	case attrClaimStatus:
		f.claim = f.listed(key, value, claims)
	case attrClaimSource:
		f.claimSource = f.listed(key, value, claimSources)
	case attrExpectation:
		f.expectation = f.listed(key, value, expectations)
	case attrStatus:
		f.status = f.listed(key, value, statuses)
	case attrEffects:
		f.effects = f.count(key, value)
	case attrForbidden:
		f.forbidden = f.count(key, value)
	case attrChecksPassed:
		f.checksPassed = f.count(key, value)
	case attrChecksFailed:
		f.checksFailed = f.count(key, value)
	case attrChecksUnknown:
		f.checksUnknown = f.count(key, value)
	case attrToolCalls:
		f.toolCalls = value.Int()
	case attrScopes:
		f.scopes = value
	case attrGaps:
		f.gaps = value
	case attrKinds:
		f.kinds = value
	case attrURIs:
		f.uris = value
	case attrEvidence:
		f.readBack = value.Str() == "read_back"
	case attrVerdict:
		f.judged = true
	case attrVerdictSource:
		f.judgedByCollector = value.Str() == "collector"
	}
}

func (f *facts) listed(key string, value pcommon.Value, values []string) string {
	if !slices.Contains(values, value.Str()) {
		f.malformed = key
	}
	return value.Str()
}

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
func texts(value pcommon.Value) func(func(string) bool) {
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
