package genaiworkprocessor

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// knownAttributes are those attributes of one stock span, and of its events, that the dialect tables name.
type knownAttributes struct {
	values [math.MaxUint8 + 1]pcommon.Value // by key
	filled []key                            // the few that a span has, so that only they need clearing
}

func (a *knownAttributes) reset() {
	for _, k := range a.filled {
		a.values[k] = pcommon.Value{}
	}
	a.filled = a.filled[:0]
}

func (a *knownAttributes) load(span ptrace.Span) {
	a.reset()
	for _, event := range span.Events().All() {
		if slices.Contains(dialects.Events, event.Name()) {
			a.add(event.Attributes())
		}
	}
	a.add(span.Attributes())
}

func (a *knownAttributes) add(attributes pcommon.Map) {
	for name, value := range attributes.All() {
		if length, letter := shapeOf(name); keyShapes[length]&letter == 0 {
			continue
		}
		if k, known := keys[name]; known && value.Type() != pcommon.ValueTypeEmpty {
			a.values[k], a.filled = value, append(a.filled, k)
		}
	}
}

func (a *knownAttributes) has(k key) bool { return a.values[k] != pcommon.Value{} }

func (a *knownAttributes) text(k key) string {
	if !a.has(k) {
		return ""
	}
	return a.values[k].AsString()
}

// first returns the text of the first candidate that has any.
func (a *knownAttributes) first(candidates []key) string {
	for _, k := range candidates {
		if text := a.text(k); text != "" {
			return text
		}
	}
	return ""
}

func (a *knownAttributes) role() role {
	for _, table := range dialects.Roles {
		if a.has(table.Key) {
			if r := table.Values[a.text(table.Key)]; r != other {
				return r
			}
		}
	}
	return other
}

// describe fills in what a span with no facts says of itself, and returns its agent's or its tool's name.
func (a *knownAttributes) describe(n *node, span ptrace.Span) (name string) {
	if n.role = a.role(); n.role == other && n.selected {
		n.role = agent
	}
	raised := a.raised(span.Status())
	switch n.role {
	case agent:
		var stated ending
		stated, n.asksForTool = a.finishReason()
		if a.has(keyFinalResult) { // Pydantic AI's structured output is a request for a tool, and yet an answer
			stated = success
		}
		n.ending = combineEndings(raised, cmp.Or(marked(dialects.OutputMarks[agent], a.output()), stated))
		return a.first(dialects.AgentNames)
	case chain:
		n.ending = raised
		if strings.Contains(span.Name(), dialects.LimitStepName) && strings.Contains(a.output(), dialects.LimitStepOutput) {
			n.ending = limit
		}
		for _, sign := range dialects.Pauses {
			if a.text(sign.Key) == sign.Value {
				n.ending = paused
			}
		}
		return a.first(dialects.AgentNames)
	case model:
		a.describeModel(n, raised)
	case tool:
		return a.describeTool(n, span.Name(), raised)
	default:
		if raised == paused {
			n.ending = paused
		}
	}
	return ""
}

func (a *knownAttributes) describeModel(n *node, raised ending) {
	stated, asks := a.finishReason()
	// Gemini, and OpenAI's Responses API, say `stop` on a turn that calls a tool.
	if n.asksForTool = asks || slices.ContainsFunc(dialects.ToolRequests, a.has); !n.asksForTool {
		output := a.output()
		n.asksForTool = strings.Contains(output, `"tool_call"`) || strings.Contains(output, `"function_call":{`)
		stated = cmp.Or(marked(dialects.OutputMarks[model], output), stated)
	}
	n.ending = combineEndings(raised, stated)
}

func (a *knownAttributes) describeTool(n *node, spanName string, raised ending) string {
	name := a.first(dialects.ToolNames)
	if name == "" && strings.HasPrefix(spanName, dialects.HandoffSpanPrefix) {
		n.role = handoff
		return ""
	}
	unnamed := slices.ContainsFunc(dialects.UnnamedToolSpans, func(end string) bool { return strings.HasSuffix(spanName, end) })
	if name == "" && !unnamed && !a.has(keySpanType) { // that one is a step of the call around it
		name = after(spanName, ' ')
	}
	output := a.output()
	n.role = cmp.Or(dialects.NotReallyTools[name], tool)
	n.ending = cmp.Or(marked(dialects.OutputMarks[tool], output), raised)
	n.hasResult = output != ""
	for _, sign := range dialects.ToolFailures {
		if a.has(sign.Key) && a.values[sign.Key].AsRaw() == sign.Value {
			n.ending = cmp.Or(n.ending, failure)
		}
	}
	return name
}

// raised returns the ending that a span's error or exception stands for, or unstated if it has none.
func (a *knownAttributes) raised(status ptrace.Status) ending {
	var known ending
	for _, k := range dialects.ErrorTypes {
		if known == unstated && a.has(k) {
			known = dialects.Exceptions[after(a.text(k), '.')]
		}
	}
	if status.Code() == ptrace.StatusCodeError || a.text(keyErrorType) != "" {
		return cmp.Or(known, marked(dialects.ErrorMessages, status.Message()), failure)
	}
	// An exception on a span that isn't marked as failed was handled, unless it is how the framework pauses.
	if known == paused {
		return paused
	}
	return unstated
}

// finishReason reads a model's finish reason, in any spelling. Of a list, the last one counts.
func (a *knownAttributes) finishReason() (stated ending, asksForTool bool) {
	word := ""
	for _, k := range dialects.FinishReasons {
		if word == "" {
			for word = range texts(a.values[k]) {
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

// output returns the span's output, or an empty string if it was not captured.
func (a *knownAttributes) output() string {
	if i := slices.IndexFunc(dialects.Outputs, a.has); i >= 0 {
		if output := a.text(dialects.Outputs[i]); !slices.Contains(dialects.NotCaptured, output) {
			return output
		}
	}
	return ""
}

// combineEndings prefers the raised ending, except that a limit or a refusal that was raised as a plain error stays one.
func combineEndings(raised, stated ending) ending {
	if raised == failure && stated > success {
		return stated
	}
	return cmp.Or(raised, stated)
}

// marked returns the ending of the first mark that the text contains.
func marked(marks []mark, text string) ending {
	for _, m := range marks {
		if strings.Contains(text, m.Text) {
			return m.Ending
		}
	}
	return unstated
}

// after returns what follows the last separator, or all of the text if it has none.
func after(text string, separator byte) string {
	return text[strings.LastIndexByte(text, separator)+1:]
}
