package terms

import (
	"errors"
	"fmt"

	"github.com/descent/descent/datasets"
)

// A Schema says how a table's columns become a model's inputs. It is learned from training rows,
// and saved with the model.
//
// The order of a model's weights is every term's dense inputs, then every term's levels, then
// every term's sparse inputs.
type Schema struct {
	Terms []Term
	// Centred and Scaled say whether a Numeric input has its Mean subtracted, and whether it is
	// then divided by its Deviation.
	Centred, Scaled bool
}

// Width returns the number of inputs.
func (s *Schema) Width() int { return s.size().Total() }

func (s *Schema) size() (total Size) {
	for _, term := range s.Terms {
		size := term.Size()
		total = Size{Dense: total.Dense + size.Dense, Levels: total.Levels + size.Levels, Sparse: total.Sparse + size.Sparse}
	}
	return total
}

// Inputs lists the inputs in the order of a model's weights.
func (s *Schema) Inputs() []Input {
	inputs := make([]Input, s.Width())
	s.eachInput(func(j, i, position int) { inputs[position] = s.input(j, i) })
	return inputs
}

// Names lists those of the inputs, in the same order.
func (s *Schema) Names() []string {
	names := make([]string, s.Width())
	s.eachInput(func(j, i, position int) { names[position] = s.Terms[j].Input(i).Name })
	return names
}

// DenseInputs lists those inputs that are dense. They come first, and no other is centred or scaled.
func (s *Schema) DenseInputs() []Input {
	inputs := make([]Input, 0, len(s.Terms))
	for j, term := range s.Terms {
		for i := range term.Size().Dense {
			inputs = append(inputs, s.input(j, i))
		}
	}
	return inputs
}

// Firsts returns the position among the weights of each term's first input.
func (s *Schema) Firsts() []int {
	firsts := make([]int, len(s.Terms))
	s.eachInput(func(j, i, position int) {
		if i == 0 {
			firsts[j] = position
		}
	})
	return firsts
}

// eachInput visits each input i of each term j in turn, with its position among the weights.
func (s *Schema) eachInput(visit func(j, i, position int)) {
	total := s.size()
	next := [...]int{0, total.Dense, total.Dense + total.Levels}
	for j, term := range s.Terms {
		size, i := term.Size(), 0
		for stored, count := range [...]int{size.Dense, size.Levels, size.Sparse} {
			for range count {
				visit(j, i, next[stored])
				i, next[stored] = i+1, next[stored]+1
			}
		}
	}
}

// input completes input i of term j.
func (s *Schema) input(j, i int) Input {
	input := s.Terms[j].Input(i)
	input.Term, input.Centre, input.Scale = j, 0, 1
	if input.Numeric && s.Centred {
		input.Centre = input.Mean
	}
	if input.Numeric && s.Scaled {
		input.Scale = input.Deviation
	}
	return input
}

// Columns lists the columns that the terms read, each once.
func (s *Schema) Columns() []datasets.Column {
	columns, listed := make([]datasets.Column, 0, len(s.Terms)), make(map[string]int, len(s.Terms))
	for _, term := range s.Terms {
		for _, c := range term.Columns() {
			if j, found := listed[c.Name]; !found {
				listed[c.Name], columns = len(columns), append(columns, c)
			} else if c.Levels != nil || c.Layout != "" || c.Unit != "" { // this term knows more of it
				columns[j] = c
			}
		}
	}
	return columns
}

// ColumnsWithGaps lists the numbers and dates whose missing cells have an effect of their own.
func (s *Schema) ColumnsWithGaps() (columns []datasets.Column) {
	for _, term := range s.Terms {
		learned := false
		switch t := term.(type) {
		case Number:
			learned = t.Indicator
		case Embedding:
			learned = t.Gaps
		case Product:
			v := t.Variables[0]
			learned = len(t.Variables) == 1 && (v.Powers != nil && v.Powers.Indicator || v.Bins != nil && v.Bins.Gaps || v.Spline != nil && v.Spline.Gaps)
		}
		if learned {
			columns = append(columns, term.Columns()...)
		}
	}
	return columns
}

// SetBaselines takes away each category's first level, unless a penalty can share out what the
// levels have in common with the intercept and the user chose none. With no intercept, the first
// category keeps all its levels, which stand in for it.
func (s *Schema) SetBaselines(intercept, penalised bool) {
	hasConstant := intercept
	for j, term := range s.Terms {
		if category, ok := term.(levelled); ok {
			plain, _ := term.(Category)
			s.Terms[j], hasConstant = category.WithBaseline(hasConstant && (!penalised || plain.chosen)), true
		} else if product, ok := term.(Product); ok {
			s.Terms[j], hasConstant = product.withBaselines(hasConstant, penalised)
		}
	}
}

// A levelled term can do without an input for its first level.
type levelled interface{ WithBaseline(bool) Term }

// BaseLevel returns the input that a term's first level would have, if it has none.
func BaseLevel(term Term) (_ Input, ok bool) {
	whole := withAllLevels(term)
	if whole.Size() == term.Size() {
		return Input{}, false
	}
	return whole.Input(0), true
}

// withAllLevels gives a term of one variable an input for its first level too.
func withAllLevels(term Term) Term {
	if category, ok := term.(levelled); ok {
		return category.WithBaseline(false)
	}
	if product, ok := term.(Product); ok && len(product.Variables) == 1 {
		term, _ = product.withBaselines(true, true)
	}
	return term
}

// Categories returns a schema of only the terms that are levels, with an input for every one.
func (s *Schema) Categories() *Schema {
	categories := new(Schema)
	for _, term := range s.Terms {
		term = withAllLevels(term)
		if size := term.Size(); size.Levels == size.Total() {
			categories.Terms = append(categories.Terms, term)
		}
	}
	return categories
}

// Check reports what would keep the schema from giving inputs.
func (s *Schema) Check() error {
	named, kinds := make(map[string]bool, len(s.Terms)), make(map[string]datasets.Kind, len(s.Terms))
	for _, term := range s.Terms {
		if term == nil || term.Name() == "" {
			return errors.New("a term needs a name")
		}
		if named[term.Name()] {
			return fmt.Errorf("two terms have the same name, %q", term.Name())
		}
		named[term.Name()] = true
		if err := checkTerm(term, kinds); err != nil {
			return fmt.Errorf("term %q: %w", term.Name(), err)
		}
	}
	return nil
}

// checkTerm also adds the term's columns to the kinds that other terms read.
func checkTerm(term Term, kinds map[string]datasets.Kind) error {
	if err := term.Check(); err != nil {
		return err
	}
	for i := range term.Size().Dense {
		if input := term.Input(i); input.Numeric && !(input.Deviation > 0) {
			return errors.New("it needs a positive deviation")
		}
	}
	for _, c := range term.Columns() {
		if other, found := kinds[c.Name]; found && other != c.Kind {
			return fmt.Errorf("it reads column %q as %s, and another term as %s", c.Name, c.Kind, other)
		}
		kinds[c.Name] = c.Kind
	}
	return nil
}
