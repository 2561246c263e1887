package genaiworkprocessor

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
)

func loadConfig(t *testing.T, id string) (*Config, error) {
	all, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	section, err := all.Sub(id)
	require.NoError(t, err)
	cfg := createDefaultConfig().(*Config)
	require.NoError(t, section.Unmarshal(cfg))
	return cfg, confmap.Validate(cfg)
}

func TestValidConfigs(t *testing.T) {
	for id, want := range map[string]*Config{
		"gen_ai_work": {GracePeriod: 30 * time.Second, MaxEvidenceMiB: 64, MaxHeldMiB: 32},
		"gen_ai_work/full": {
			GracePeriod: time.Minute, MaxEvidenceMiB: 128, MaxHeldMiB: 8, Storage: &diskID, Replay: true,
			Runs: []RunConfig{{
				Conditions: []string{`span.name == "job"`}, Expectation: "required",
				Acknowledged: []string{`span.name == "PUT"`}, WriteTools: []string{"save"},
			}},
		},
	} {
		cfg, err := loadConfig(t, id)
		require.NoError(t, err)
		assert.Equal(t, want, cfg)
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	for name, message := range map[string]string{
		"no_unit":        "grace_period must be at least 1ms, with a unit as in 30s, not 30ns",
		"no_evidence":    "max_evidence_mib must be from 1 to 1048576, not 0",
		"no_room":        "max_held_mib must be from 1 to 1048576, not -1",
		"no_conditions":  "runs::0: conditions must say which spans are runs",
		"no_expectation": `runs::0: expectation must be required, optional or forbidden, not ""`,
		"bad_condition":  `conditions: unable to parse OTTL condition "span.name =="`,
		"bad_path":       `acknowledged: unable to parse OTTL condition "span.nome == 1"`,
		"empty_tool":     "write_tools has an empty name",
		"bad_glob":       "write_tools: error parsing regexp: invalid character class range: `z-a`",
	} {
		_, err := loadConfig(t, "gen_ai_work/"+name)
		assert.ErrorContains(t, err, message)
	}
	cfg := testConfig()
	cfg.Runs = slices.Repeat(cfg.Runs, maxSelectors+1)
	assert.EqualError(t, cfg.Validate(), "runs can have at most 32 entries, not 33")
}
