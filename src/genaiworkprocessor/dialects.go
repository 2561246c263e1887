package genaiworkprocessor

import (
	_ "embed"
	"encoding/json"
	"slices"
)

// A role is what a span is, in whichever instrumentation's dialect it says so.
type role uint8

const (
	other role = iota
	agent
	chain // a step or a wrapper
	model
	tool
	handoff // recorded as a tool call, but only the framework's bookkeeping
	answer  // recorded as a tool call, but the agent's final message
)

func (r *role) UnmarshalText(text []byte) error {
	*r = role(slices.Index([]string{"AGENT", "CHAIN", "MODEL", "TOOL", "HANDOFF", "ANSWER"}, string(text)) + 1)
	return nil
}

// A key is an attribute that some table names, as its place in knownAttributes.
type key uint8

var (
	keys = map[string]key{}
	// For each length, a bit for each last letter. It spares most other attributes a look-up.
	keyShapes [64]uint64
)

// shapeOf returns a name's index and bit in keyShapes.
func shapeOf(name string) (length int, letter uint64) {
	if name == "" {
		return 0, 0
	}
	return len(name) % len(keyShapes), 1 << (name[len(name)-1] % 64)
}

// keyOf returns the key of an attribute, and registers it if it is new. Call it only while the package is initialised.
func keyOf(name string) key {
	if _, known := keys[name]; !known {
		keys[name] = key(len(keys))
		length, letter := shapeOf(name)
		keyShapes[length] |= letter
	}
	return keys[name]
}

func (k *key) UnmarshalText(text []byte) error {
	*k = keyOf(string(text))
	return nil
}

// A mark is a piece of text that shows how a span ended.
type mark struct {
	Text   string
	Ending ending
}

// dialectTables say how each instrumentation spells things. They are those of
// `effectspan check`, in src/effectspan/recorded/tables.py.
type dialectTables struct {
	Roles []struct {
		Key    key
		Values map[string]role
	}
	ToolFailures, Pauses []struct {
		Key   key
		Value any
	}
	AgentNames, ToolNames, FinishReasons, Outputs, ToolRequests, ErrorTypes    []key
	NotReallyTools                                                             map[string]role
	Exceptions, FinishSpellings                                                map[string]ending
	ErrorMessages                                                              []mark
	OutputMarks                                                                map[role][]mark
	HandoffSpanPrefix, LimitStepName, LimitStepOutput                          string
	UnnamedToolSpans, NotCaptured, Events, ToolRequestSpellings                []string
	ScopesWithoutToolSpans, ScopesWithSpansForPausedTools, ScopesWithToolSpans []string
}

//go:embed dialects.json
var dialectsJSON []byte

var (
	dialects = func() (t dialectTables) {
		if err := json.Unmarshal(dialectsJSON, &t); err != nil {
			panic(err)
		}
		return t
	}()
	keyErrorType, keyFinalResult, keySpanType = keyOf("error.type"), keyOf("final_result"), keyOf("span.type")
)
