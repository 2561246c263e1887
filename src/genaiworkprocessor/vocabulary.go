package genaiworkprocessor

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A vocabulary holds the attributes of one span that the tables name.
type vocabulary struct {
	values [math.MaxUint8 + 1]pcommon.Value // by key
	filled []key                            // the few that a span has, so that only they need clearing
}

func (v *vocabulary) reset() {
	for _, k := range v.filled {
		v.values[k] = pcommon.Value{}
	}
	v.filled = v.filled[:0]
}

func (v *vocabulary) load(span ptrace.Span) {
	v.reset()
	for _, event := range span.Events().All() {
		if slices.Contains(dialects.Events, event.Name()) {
			v.add(event.Attributes())
		}
	}
	v.add(span.Attributes())
}

func (v *vocabulary) add(attributes pcommon.Map) {
	for name, value := range attributes.All() {
		if length, letter := shapeOf(name); keyShapes[length]&letter == 0 {
			continue
		}
		if k, known := keys[name]; known && value.Type() != pcommon.ValueTypeEmpty {
			v.values[k], v.filled = value, append(v.filled, k)
		}
	}
}

func (v *vocabulary) has(k key) bool { return v.values[k] != pcommon.Value{} }

func (v *vocabulary) text(k key) string {
	if !v.has(k) {
		return ""
	}
	return v.values[k].AsString()
}

func (v *vocabulary) first(candidates []key) string {
	for _, k := range candidates {
		if text := v.text(k); text != "" {
			return text
		}
	}
	return ""
}

func (v *vocabulary) role() role {
	for _, table := range dialects.Roles {
		if v.has(table.Key) {
			if r := table.Values[v.text(table.Key)]; r != other {
				return r
			}
		}
	}
	return other
}

// describe fills in what a span with no facts says of itself, and returns its agent's or its tool's name.
func (v *vocabulary) describe(n *node, span ptrace.Span) (name string) {
	if n.role = v.role(); n.role == other && n.selected {
		n.role = agent
	}
	raised := v.raised(span.Status())
	switch n.role {
	case agent:
		var stated ending
		stated, n.asksForTool = v.finishReason()
		if v.has(keyFinalResult) { // Pydantic AI's structured output is a request for a tool, and yet an answer
			stated = success
		}
		n.ending = worse(raised, cmp.Or(marked(dialects.OutputMarks[agent], v.output()), stated))
		return v.first(dialects.AgentNames)
	case chain:
		n.ending = raised
		if strings.Contains(span.Name(), dialects.LimitStepName) && strings.Contains(v.output(), dialects.LimitStepOutput) {
			n.ending = limit
		}
		return v.first(dialects.AgentNames)
	case model:
		v.describeModel(n, raised)
	case tool:
		return v.describeTool(n, span.Name(), raised)
	default:
		if raised == paused {
			n.ending = paused
		}
	}
	return ""
}

func (v *vocabulary) describeModel(n *node, raised ending) {
	stated, asks := v.finishReason()
	// Gemini, and OpenAI's Responses API, say `stop` on a turn that calls a tool.
	if n.asksForTool = asks || slices.ContainsFunc(dialects.ToolRequests, v.has); !n.asksForTool {
		output := v.output()
		n.asksForTool = strings.Contains(output, `"tool_call"`) || strings.Contains(output, `"function_call":{`)
		stated = cmp.Or(marked(dialects.OutputMarks[model], output), stated)
	}
	n.ending = worse(raised, stated)
}

func (v *vocabulary) describeTool(n *node, spanName string, raised ending) string {
	name := v.first(dialects.ToolNames)
	if name == "" && strings.HasPrefix(spanName, dialects.HandoffSpanPrefix) {
		n.role = handoff
		return ""
	}
	unnamed := slices.ContainsFunc(dialects.UnnamedToolSpans, func(end string) bool { return strings.HasSuffix(spanName, end) })
	if name == "" && !unnamed && !v.has(keySpanType) { // that one is a step of the call around it
		name = after(spanName, ' ')
	}
	output := v.output()
	n.role = cmp.Or(dialects.NotReallyTools[name], tool)
	n.ending = cmp.Or(marked(dialects.OutputMarks[tool], output), raised)
	n.hasResult = output != ""
	for _, sign := range dialects.ToolFailures {
		if v.has(sign.Key) && v.values[sign.Key].AsRaw() == sign.Value {
			n.ending = cmp.Or(n.ending, failure)
		}
	}
	return name
}

func (v *vocabulary) raised(status ptrace.Status) ending {
	var known ending
	for _, k := range dialects.ErrorTypes {
		if known == unstated && v.has(k) {
			known = dialects.Exceptions[after(v.text(k), '.')]
		}
	}
	if status.Code() == ptrace.StatusCodeError || v.text(keyErrorType) != "" {
		return cmp.Or(known, marked(dialects.ErrorMessages, status.Message()), failure)
	}
	// An exception on a span that isn't marked as failed was handled, unless it is how the framework pauses.
	if known == paused {
		return paused
	}
	return unstated
}

// finishReason reads any spelling of a word, or of a list of which the last word counts.
func (v *vocabulary) finishReason() (stated ending, asksForTool bool) {
	word := ""
	for _, k := range dialects.FinishReasons {
		if word == "" {
			for word = range texts(v.values[k]) {
			}
		}
	}
	word = after(after(word[max(0, len(word)-maxTextLength):], ','), '.')
	letters := make([]byte, 0, 32)
	for _, c := range []byte(word) {
		if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
			letters = append(letters, lower)
		}
	}
	spelling := strings.TrimPrefix(string(letters), "finishreason")
	return dialects.FinishSpellings[spelling], slices.Contains(dialects.ToolRequestSpellings, spelling)
}

func (v *vocabulary) output() string {
	if i := slices.IndexFunc(dialects.Outputs, v.has); i >= 0 {
		if output := v.text(dialects.Outputs[i]); !slices.Contains(dialects.NotCaptured, output) {
			return output
		}
	}
	return ""
}

// worse lets a limit or a refusal that was raised as a plain error stay a limit or a refusal.
func worse(raised, stated ending) ending {
	if raised == failure && stated > success {
		return stated
	}
	return cmp.Or(raised, stated)
}

func marked(marks []mark, text string) ending {
	for _, m := range marks {
		if strings.Contains(text, m.Text) {
			return m.Ending
		}
	}
	return unstated
}

func after(text string, separator byte) string {
	return text[strings.LastIndexByte(text, separator)+1:]
}
