package genaiworkprocessor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/contexts/ottlspan"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/component"
)

type conditions = ottl.ConditionSequence[*ottlspan.TransformContext]

// A selector is a compiled entry of the runs setting. It says which stock spans are runs, and which are their effects.
type selector struct {
	*RunConfig
	bit                   uint32 // this selector's, in node.acknowledged
	selects, acknowledges conditions
	writeGlobs            *regexp.Regexp
}

func newSelector(cfg *RunConfig, set component.TelemetrySettings) (*selector, error) {
	parser, err := ottlspan.NewParser(ottlfuncs.StandardConverters[*ottlspan.TransformContext](), set,
		ottlspan.EnablePathContextNames())
	if err != nil {
		return nil, err
	}
	var errs []error
	parse := func(key string, texts []string) conditions {
		parsed, err := parser.ParseConditions(texts)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
		// A condition that fails on one span must not lose the batch. OTTL logs it.
		return ottlspan.NewConditionSequence(parsed, set, ottlspan.WithConditionSequenceErrorMode(ottl.IgnoreError))
	}
	s := &selector{RunConfig: cfg, selects: parse("conditions", cfg.Conditions), acknowledges: parse("acknowledged", cfg.Acknowledged)}
	if slices.Contains(cfg.WriteTools, "") {
		errs = append(errs, errors.New("write_tools has an empty name"))
	}
	if s.writeGlobs, err = compileGlobs(cfg.WriteTools); err != nil {
		errs = append(errs, fmt.Errorf("write_tools: %w", err))
	}
	return s, errors.Join(errs...)
}

func (s *selector) isWriteTool(name string) bool {
	return slices.Contains(s.WriteTools, name) || s.writeGlobs.MatchString(name)
}

var globPart = regexp.MustCompile(`(?s)\[!?[^\]]+\]|.`)

// compileGlobs reads globs as `effectspan check` does. Unlike in path.Match, a star also matches a slash.
func compileGlobs(globs []string) (*regexp.Regexp, error) {
	patterns := make([]string, len(globs))
	for i, glob := range globs {
		patterns[i] = globPart.ReplaceAllStringFunc(glob, func(part string) string {
			switch {
			case part == "*":
				return ".*"
			case part == "?":
				return "."
			case strings.HasPrefix(part, "[!"):
				return "[^" + regexp.QuoteMeta(part[2:len(part)-1]) + "]"
			case len(part) > 1 && part[0] == '[':
				return "[" + regexp.QuoteMeta(part[1:len(part)-1]) + "]"
			}
			return regexp.QuoteMeta(part)
		})
	}
	return regexp.Compile("(?s)^(?:" + strings.Join(patterns, "|") + ")$")
}
