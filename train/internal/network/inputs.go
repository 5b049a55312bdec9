package network

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/terms"
)

const (
	// With more numbers than mostEmbedded, as in an image, embeddings cost much and add little.
	mostEmbedded = 128
	// A column with more than manyLevels is embedded, as a row of weights for each would learn its rows by heart.
	manyLevels = 20
)

// inputs are what all of an ensemble's members train on.
type inputs struct {
	// schema gives each embedded cell as its position among its knots or levels.
	schema     terms.Schema
	embeddings []graph.Embedding
}

// newInputs embeds the columns of a schema that the rows have taught.
func newInputs(usual *terms.Schema, rows design.Rows, intercept bool) (in *inputs, err error) {
	in = &inputs{schema: terms.Schema{Terms: slices.Clone(usual.Terms), Centred: intercept, Scaled: true}}
	var numbers, others []terms.Term
	for _, term := range usual.Terms {
		if n, ok := term.(terms.Number); ok {
			numbers = append(numbers, blankEmbeddings(n, usual)...)
		} else {
			others = append(others, term)
		}
	}
	if len(numbers) > mostEmbedded {
		err = in.scaleByPeaks(rows)
	} else {
		var learned *terms.Schema
		if learned, err = terms.Learn(rows, numbers); err == nil {
			in.schema.Terms = append(slices.DeleteFunc(learned.Terms, isConstantPart), others...)
		}
	}
	in.embed(intercept)
	return in, err
}

// blankEmbeddings returns one for a number, and for a date also those of its cycles that no term has named.
func blankEmbeddings(n terms.Number, schema *terms.Schema) []terms.Term {
	cell := terms.Expression{Column: n.Column, Date: n.Date, Layout: n.Layout, Unit: n.Unit}
	blanks := []terms.Term{terms.Embedding{Of: cell}}
	for _, op := range []terms.Op{terms.Yearday, terms.Weekday, terms.Hour} {
		part := terms.Embedding{Of: op.Of(cell)}
		if n.Date && !slices.ContainsFunc(schema.Terms, func(t terms.Term) bool { return t.Name() == part.Name() }) {
			blanks = append(blanks, part)
		}
	}
	return blanks
}

// isConstantPart finds such as the hour of dates that have none.
func isConstantPart(term terms.Term) bool {
	e := term.(terms.Embedding)
	return e.Of.Op != "" && kernel.Sum(e.Shares[1:]) == 0
}

// embed gives positions to the columns of many levels, and to the numbers of which a score does not say all.
func (in *inputs) embed(intercept bool) {
	input := 0
	if intercept {
		input = 1
	}
	for j, term := range in.schema.Terms {
		switch term := term.(type) {
		case terms.Embedding:
			if len(term.Knots) > 2 || term.Gaps {
				in.embeddings = append(in.embeddings, graph.Embedding{Input: input, Scores: slices.Concat(term.Values...)})
				in.schema.Terms[j] = withValues(term, positions(len(term.Values)))
			}
		case terms.Category:
			if len(term.Levels) > manyLevels {
				e := graph.Embedding{Input: input, Scores: commonness(term.Shares), Levels: true}
				in.embeddings = append(in.embeddings, e, e) // levels can differ in more ways than a number's knots
				in.schema.Terms[j] = terms.LevelEmbedding{Of: term, Values: positions(len(term.Levels))}
			}
		}
		input += in.schema.Terms[j].Size().Dense
	}
}

func positions(count int) [][]float64 {
	all := make([][]float64, count)
	for k := range all {
		all[k] = []float64{float64(k)}
	}
	return all
}

// commonness scores each level by the log of its share, with a mean of 0.
func commonness(shares []float64) []float64 {
	scores := make([]float64, len(shares))
	kernel.Log(scores, shares)
	kernel.Standardize(scores, scores, kernel.Dot(scores, shares), 0.25)
	return scores
}

// withValues returns an embedding of either kind with other values.
func withValues(term terms.Term, values [][]float64) terms.Term {
	if e, ok := term.(terms.Embedding); ok {
		e.Values = values
		return e
	}
	return terms.LevelEmbedding{Of: term.(terms.LevelEmbedding).Of, Values: values}
}

// scaleByPeaks widens each number's deviation by the root of its kurtosis, which gives the size of its
// large values. Like columns so share about one scale, and a pixel that is seldom lit is not blown up.
func (in *inputs) scaleByPeaks(rows design.Rows) error {
	centred := terms.Schema{Terms: in.schema.Terms, Centred: true, Scaled: true}
	x, err := centred.Matrix(rows, design.Shape{})
	if err != nil {
		return err
	}
	kurtoses := make([]float64, x.DenseInputs())
	err = x.Mean(kurtoses, 8*x.Entries, func(t *design.Tile, sums []float64) {
		squares := t.Scratch()
		for j := range sums {
			kernel.Mul(squares, t.Dense().Row(j), t.Dense().Row(j))
			kernel.Mul(squares, squares, squares)
			design.ClearWeightless(squares, t.Weight)
			sums[j] += kernel.Dot(squares, t.Weight)
		}
	})
	for j, term := range in.schema.Terms {
		if n, ok := term.(terms.Number); ok {
			n.Deviation *= math.Sqrt(max(1, kurtoses[0]/3)) // a normal's is 3
			in.schema.Terms[j] = n
		}
		kurtoses = kurtoses[term.Size().Dense:]
	}
	return err
}

// fold returns the schema and the first layer that do what a member's trained graph does. It changes p.
func (in *inputs) fold(p parameters) (schema terms.Schema, first model.Layer) {
	for j, theta := range p.scales {
		kernel.Scale(p.inputs.Row(j), graph.ScaleGain*theta, p.inputs.Row(j))
	}
	if first.Bias = make([]float64, p.inputs.Cols); p.intercepts > 0 {
		first.Bias = p.inputs.Row(0)
	}
	schema = in.schema
	schema.Terms = slices.Clone(schema.Terms)
	input, next := p.intercepts, 0
	for j, term := range schema.Terms {
		for range term.Size().Dense {
			first.Weights, input = append(first.Weights, p.inputs.Row(input)), input+1
		}
		var values [][]float64
		for ; next < len(in.embeddings) && in.embeddings[next].Input == input-1; next++ {
			values = appendValues(values, &in.embeddings[next], p.embeddings[next])
			for c := range graph.Channels {
				first.Weights = append(first.Weights, p.channels.Row(graph.Channels*next+c))
			}
		}
		if values != nil {
			schema.Terms[j] = withValues(term, values)
		}
	}
	for ; input < p.inputs.Rows; input++ {
		first.Weights = append(first.Weights, p.inputs.Row(input))
	}
	return schema, first
}

// appendValues adds an embedding's learned values to each row, which begins with its score.
func appendValues(rows [][]float64, e *graph.Embedding, changes []float64) [][]float64 {
	if rows == nil {
		rows = slices.Collect(slices.Chunk(e.Scores, 1)) // chunks have no room, so appending copies them
	}
	learned := make([][graph.Channels]float64, len(e.Scores))
	e.Values(learned, changes)
	for k := range rows {
		rows[k] = append(rows[k], learned[k][:]...)
	}
	return rows
}
