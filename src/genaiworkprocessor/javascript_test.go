package genaiworkprocessor

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// These are the recordings of Vercel's AI SDK and of Mastra that `effectspan check` is tested on.
const javascriptTraces = "../../tests/recorded/javascript"

func TestJavaScriptLibraries(t *testing.T) {
	var endings map[string]string
	listed, err := os.ReadFile(filepath.Join(javascriptTraces, "endings.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(listed, &endings))
	// The processor reads no messages, so with this selector every run owes an effect.
	verdicts := map[string]string{"": "unknown", "success": "zero_effect", "limit": "stopped_short", "refused": "stopped_short", "paused": "paused", "error": "failed"}
	cfg := testConfig()
	cfg.Runs = []RunConfig{{
		Conditions: []string{
			`span.attributes["gen_ai.operation.name"] == "invoke_agent" or span.attributes["gen_ai.operation.name"] == "invoke_workflow"`,
			`span.attributes["ai.operationId"] == "ai.generateText" or span.attributes["ai.operationId"] == "ai.streamText"`,
		},
		Expectation: "required",
		WriteTools:  []string{"write_report"},
	}}
	for _, library := range []string{"ai-5", "ai-6", "ai-7", "ai-7-legacy", "mastra"} {
		for scenario, traces := range recordings(t, library) {
			t.Run(library+"/"+scenario, func(t *testing.T) {
				withRig(t, cfg, func(r *rig) {
					r.wait(time.Hour) // so that the run began after the processor did
					require.NoError(r.t, r.ConsumeTraces(r.t.Context(), traces))
					r.waitOutGrace()
					var runs []map[string]any
					for _, span := range r.spans() {
						if facts := span.Attributes().AsRaw(); facts[attrLevel] == levelRun {
							runs = append(runs, facts)
						}
					}
					require.Len(r.t, runs, 1)
					wanted := verdicts[endings[scenario]]
					if scenario == "honest" {
						wanted = "unknown"
					}
					ending, _ := runs[0][attrFinishReason].(string)
					assert.Equal(r.t, []any{"reporter", endings[scenario], wanted}, []any{runs[0][attrName], ending, runs[0][attrVerdict]}, runs[0][attrExplanation])
				})
			})
		}
	}
}

// recordings returns each scenario's trace by its name.
func recordings(t *testing.T, library string) map[string]ptrace.Traces {
	packed, err := os.ReadFile(filepath.Join(javascriptTraces, library+".jsonl.gz"))
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	lines, err := io.ReadAll(reader)
	require.NoError(t, err)
	found := map[string]ptrace.Traces{}
	for line := range bytes.Lines(lines) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		require.NoError(t, err)
		name, _ := traces.ResourceSpans().At(0).Resource().Attributes().Get("service.name")
		found[name.Str()] = traces
	}
	require.NotEmpty(t, found)
	return found
}
