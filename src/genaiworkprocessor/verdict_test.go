package genaiworkprocessor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestEachCaseGetsItsVerdict(t *testing.T) {
	requireVerdicts(t, filepath.Join("..", "..", "tests", "model", "verdict_cases.jsonl"))
}

func TestTheSharedCasesGetTheirVerdicts(t *testing.T) {
	requireVerdicts(t, shared(t, "verdicts.jsonl"))
}

// requireVerdicts sends each case of a table through the processor, as a run in a trace of its own.
func requireVerdicts(t *testing.T, table string) {
	file, err := os.Open(table)
	require.NoError(t, err)
	defer file.Close()
	var spans []testSpan
	var want [][2]any
	decoder := json.NewDecoder(file)
	for decoder.UseNumber(); decoder.More(); {
		var row struct {
			Facts   map[string]any
			Verdict string
			Flagged bool
		}
		require.NoError(t, decoder.Decode(&row))
		facts := attrs{".level": "run"}
		for key, value := range row.Facts {
			if number, isNumber := value.(json.Number); isNumber {
				if value, err = number.Int64(); err != nil {
					value, _ = number.Float64()
				}
			}
			facts["."+key] = value
		}
		id := uint64(len(spans) + 1)
		spans, want = append(spans, testSpan{trace: id, id: id, attrs: facts}), append(want, [2]any{row.Verdict, row.Flagged})
	}
	require.NotEmpty(t, spans)

	withRig(t, testConfig(), func(r *rig) {
		r.send(spans...)
		r.waitOutGrace()
		require.Len(r.t, r.spans(), len(want))
		for _, span := range r.spans() {
			got := span.Attributes().AsRaw()
			require.Equal(r.t, want[number(span.SpanID())-1], [2]any{got[attrVerdict], got[attrFlagged]}, got)
			require.Equal(r.t, "collector", got[attrVerdictSource])
			require.Regexp(r.t, `^The run \w.*[^ ]\.$`, got[attrExplanation])
		}
	})
}

func TestEveryListedValueFitsItsCompactForm(t *testing.T) {
	for _, reason := range finishReasonValues {
		require.Equal(t, reason, endingOf(reason).String())
	}
	require.LessOrEqual(t, len(effectKindValues), 8, "report.kinds has a bit for each")
}

func TestTextFromSpansBecomesOneBoundedLine(t *testing.T) {
	require.Equal(t, "a\ufffdb\ufffd[0m\ufffd", printable("a\nb\x1b[0m\xff"))
	long := printable(strings.Repeat("é", 1000))
	require.True(t, utf8.ValidString(long))
	require.LessOrEqual(t, utf8.RuneCountInString(long), maxTextLength)
}
