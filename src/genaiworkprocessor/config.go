package genaiworkprocessor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"
)

const (
	maxSelectors = 32 // node.acknowledged has one bit for each
	maxMiB       = 1 << 20
)

// Config is the configuration of the gen_ai_work processor.
type Config struct {
	// GracePeriod is how long a run waits for evidence, from when its own span arrives.
	GracePeriod time.Duration `mapstructure:"grace_period"`
	// MaxEvidenceMiB bounds the parent links and the evidence that are remembered.
	MaxEvidenceMiB int64 `mapstructure:"max_evidence_mib"`
	// MaxHeldMiB bounds the spans that are held, by their size in OTLP.
	MaxHeldMiB int64 `mapstructure:"max_held_mib"`
	// Storage names an extension in which held spans survive a kill.
	Storage *component.ID `mapstructure:"storage"`
	// Replay says that the input is a whole recording, so a run that is older than this Collector has lost no spans.
	Replay bool `mapstructure:"replay"`
	// Runs selects the runs of agents that have no effectspan in them. The first entry that matches a span applies.
	Runs []RunConfig `mapstructure:"runs"`

	_ struct{} // prevents unkeyed literals
}

// RunConfig selects runs, and declares what they owe and what shows it.
type RunConfig struct {
	// Conditions are OTTL conditions on a span. Any one of them makes it a run.
	Conditions []string `mapstructure:"conditions"`
	// Expectation is required, optional or forbidden.
	Expectation string `mapstructure:"expectation"`
	// Acknowledged are OTTL conditions on a span of the run. Any one of them makes it an effect.
	Acknowledged []string `mapstructure:"acknowledged"`
	// WriteTools are names or globs of the tools that may change something without a span that shows it.
	WriteTools []string `mapstructure:"write_tools"`

	_ struct{}
}

// Validate reports every fault of the configuration.
func (c *Config) Validate() error {
	var errs []error
	if c.GracePeriod < time.Millisecond {
		errs = append(errs, fmt.Errorf("grace_period must be at least 1ms, with a unit as in 30s, not %s", c.GracePeriod))
	}
	if c.MaxEvidenceMiB < 1 || c.MaxEvidenceMiB > maxMiB {
		errs = append(errs, fmt.Errorf("max_evidence_mib must be from 1 to %d, not %d", maxMiB, c.MaxEvidenceMiB))
	}
	if c.MaxHeldMiB < 1 || c.MaxHeldMiB > maxMiB {
		errs = append(errs, fmt.Errorf("max_held_mib must be from 1 to %d, not %d", maxMiB, c.MaxHeldMiB))
	}
	if len(c.Runs) > maxSelectors {
		errs = append(errs, fmt.Errorf("runs can have at most %d entries, not %d", maxSelectors, len(c.Runs)))
	}
	return errors.Join(errs...)
}

// Validate reports every fault of one entry of runs.
func (c *RunConfig) Validate() error {
	var errs []error
	if len(c.Conditions) == 0 {
		errs = append(errs, errors.New("conditions must say which spans are runs"))
	}
	if !slices.Contains(expectationValues, c.Expectation) {
		errs = append(errs, fmt.Errorf("expectation must be required, optional or forbidden, not %q", c.Expectation))
	}
	_, err := newSelector(c, component.TelemetrySettings{Logger: zap.NewNop()})
	return errors.Join(append(errs, err)...)
}
