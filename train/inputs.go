package train

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/descent/descent/terms"
)

// inputs lists what a linear score adds up, in the optimizer's order: the intercept, if there
// is one, and then the schema's inputs.
func (s *setup) inputs() []terms.Input {
	if s.opts.NoIntercept {
		return s.schema.Inputs()
	}
	return append([]terms.Input{intercept}, s.schema.Inputs()...)
}

var intercept = terms.Input{Name: InterceptName, Term: -1, Scale: 1}

// perInput returns something about each of the setup's inputs.
func perInput[T string | float64](s *setup, of func(terms.Input) T) []T {
	inputs := s.inputs()
	values := make([]T, len(inputs))
	for j, input := range inputs {
		values[j] = of(input)
	}
	return values
}

func (s *setup) inputNames() []string {
	return perInput(s, func(input terms.Input) string { return input.Name })
}

// spreadOf returns the deviation of a numeric input, and 1 for the others.
func spreadOf(input terms.Input) float64 {
	if input.Numeric {
		return input.Deviation
	}
	return 1
}

// listInputs words a few of the inputs, and the intercept only if asked or alone.
func listInputs(inputs []int, names []string, withIntercept bool) string {
	const most = 6
	var quoted []string
	for _, j := range inputs {
		if withIntercept || names[j] != InterceptName || len(inputs) == 1 {
			quoted = append(quoted, strconv.Quote(names[j]))
		}
	}
	if len(quoted) > most {
		quoted = append(quoted[:most-1], fmt.Sprintf("%d more", len(quoted)-most+1))
	}
	last := len(quoted) - 1
	if last == 0 {
		return quoted[0]
	}
	return strings.Join(quoted[:last], ", ") + " and " + quoted[last]
}
