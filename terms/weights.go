package terms

import (
	"github.com/descent/descent/internal/kernel"
)

// Weights are one term's part of a model's first layer. Its input i, at the raw value x, adds
// (x − Centre(i))·Rows[i] to the layer's units.
type Weights struct {
	Rows [][]float64
	// Average is what an unseen level adds: the mean effect of the levels in the training rows.
	Average []float64

	centres []float64 // of the dense inputs
}

// Centre returns what is subtracted from an input.
func (w *Weights) Centre(input int) float64 {
	if input < len(w.centres) {
		return w.centres[input]
	}
	return 0
}

// ByTerm divides the rows of a first layer among the terms, each of which has its own in its order.
func (s *Schema) ByTerm(rows [][]float64) [][][]float64 {
	all := make([][][]float64, len(s.Terms))
	for j, term := range s.Terms {
		all[j] = make([][]float64, term.Size().Total())
	}
	s.eachInput(func(j, i, position int) { all[j][i] = rows[position] })
	return all
}

// Join undoes ByTerm.
func (s *Schema) Join(byTerm [][][]float64) [][]float64 {
	rows := make([][]float64, s.Width())
	s.eachInput(func(j, i, position int) { rows[position] = byTerm[j][i] })
	return rows
}

// Without returns the schema less some terms, and the rows of a first layer that are left.
func (s *Schema) Without(drop func(Term) bool, rows [][]float64) (Schema, [][]float64) {
	less, kept := Schema{Centred: s.Centred, Scaled: s.Scaled}, [][][]float64{}
	for j, own := range s.ByTerm(rows) {
		if !drop(s.Terms[j]) {
			less.Terms, kept = append(less.Terms, s.Terms[j]), append(kept, own)
		}
	}
	return less, less.Join(kept)
}

// split divides a layer's rows, each of so many units, among the terms.
func (s *Schema) split(rows [][]float64, units int) []Weights {
	all := make([]Weights, len(s.Terms))
	for j, own := range s.ByTerm(rows) {
		all[j] = Weights{Rows: own, Average: make([]float64, units)}
	}
	for j, term := range s.Terms {
		w, size := &all[j], term.Size()
		for i := range size.Dense {
			input, scaled := s.input(j, i), make([]float64, units)
			kernel.Scale(scaled, 1/input.Scale, w.Rows[i])
			w.Rows[i], w.centres = scaled, append(w.centres, input.Centre)
		}
		for i := size.Dense; i < size.Dense+size.Levels; i++ {
			kernel.Axpy(w.Average, term.Input(i).Mean, w.Rows[i])
		}
	}
	return all
}
