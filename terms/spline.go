package terms

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
)

// A Spline is a basis of B-splines, with knots where the training rows are (Eilers and Marx 1996).
// Beyond the outer knots it keeps its value there, unless it is a trend.
type Spline struct {
	// Degree is 1 for straight lines between the knots, or 3 for cubics.
	Degree int `json:"degree"`
	// Most is how many functions to have, at most.
	Most int `json:"most"`
	// Trimmed keeps a stray value from becoming an outer knot, where nothing would hold the curve.
	Trimmed bool `json:"trimmed,omitempty"`
	// A Trend goes on straight past the last knot, at its mean slope over the last third of the knots.
	Trend bool `json:"trend,omitempty"`
	// A Period makes the spline cyclic, with even knots. Its variable must lie in [0, Period].
	Period float64 `json:"period,omitempty"`

	Knots []float64 `json:"knots"`
	// With Gaps in the training rows, one more function is 1 for a missing number. Otherwise that
	// counts as the median of the Quantiles, which cut those rows into equal parts.
	Gaps      bool      `json:"gaps,omitempty"`
	Quantiles []float64 `json:"quantiles"`
	// Means are those of the B-splines in the training rows.
	Means []float64 `json:"means"`
}

func (s *Spline) learn(v *Variable, rows *Training, values func(*Tile) []float64) error {
	d, err := rows.distribution(v, values)
	if err != nil {
		return err
	}
	learned := *s
	learned.Gaps, learned.Quantiles, v.Spline = d.Gaps, d.Quantiles(20), &learned
	// With knots under a year apart, a trend would follow the seasons and carry the last one on.
	if years := (slices.Max(learned.Quantiles) - learned.Quantiles[0]) / 365; s.Trend && v.Of.Date && years > 1 {
		learned.Most = min(s.Most, int(years)+s.Degree)
	}
	learned.Knots = learned.knotsFor(d)
	at := v.At(d.Values)
	learned.Means = make([]float64, learned.functions())
	kernel.ScatterSparse(learned.Means, at.Start, at.Index, at.Value, d.Weights)
	kernel.Scale(learned.Means, 1/cmp.Or(kernel.Sum(d.Weights), 1), learned.Means)
	return nil
}

func (s *Spline) knotsFor(d distribution.Distribution) []float64 {
	if s.Period == 0 {
		knots := d.Knots(s.Most + 1 - s.Degree)
		if last := len(knots) - 1; s.Trimmed && len(knots) < len(d.Values) && last > 1 {
			low, high := d.Fences()
			if low < knots[1] {
				knots[0] = max(knots[0], low)
			}
			if high > knots[last-1] {
				knots[last] = min(knots[last], high)
			}
		}
		return knots
	}
	knots := make([]float64, s.Most+1)
	for k := range knots {
		knots[k] = s.Period * float64(k) / float64(s.Most)
	}
	return knots
}

func (s *Spline) check() error {
	if s.Degree != 1 && s.Degree != 3 || len(s.Knots) < 2 || len(s.Quantiles) == 0 || len(s.Means) != s.functions() || !ascends(s.Knots) || s.Period != 0 && s.functions() <= s.Degree {
		return errors.New("a spline needs a degree of 1 or 3, quantiles, means, and knots that ascend")
	}
	if slices.ContainsFunc(s.basis(nil).Pieces, func(p Piece) bool { return !kernel.AllFinite(p.Coefficients) }) {
		return errors.New("its values are too close together for a spline; rescale them")
	}
	return nil
}

// functions counts the B-splines.
func (s *Spline) functions() int {
	if s.Period != 0 {
		return len(s.Knots) - 1
	}
	return len(s.Knots) - 1 + s.Degree
}

func (s *Spline) size() int {
	if s.Gaps {
		return s.functions() + 1
	}
	return s.functions()
}

func (s *Spline) label(_ *Variable, function int) string {
	if function == s.functions() {
		return "=" + datasets.Missing
	}
	return "#" + strconv.Itoa(function+1)
}

// knot continues the knots in both directions: evenly in a cycle, and otherwise by repeating the ends.
func (s *Spline) knot(k int) float64 {
	if s.Period != 0 {
		return s.Period * float64(k) / float64(s.functions())
	}
	return s.Knots[min(max(k, 0), len(s.Knots)-1)]
}

func (s *Spline) basis(*Variable) Basis {
	b := Basis{Breaks: s.Knots, Pieces: make([]Piece, 1, len(s.Knots)+2)}
	for k := range len(s.Knots) - 1 {
		b.Pieces = append(b.Pieces, s.piece(k))
	}
	b.Pieces[0] = b.Pieces[1] // for now, so that the lowest knot has its value
	b.Pieces[0], b.Pieces = b.at(s.Knots[0]), append(b.Pieces, b.at(s.Knots[len(s.Knots)-1]))
	if last := s.functions() - 1; s.Trend {
		from, end := last*2/3, s.position(last)
		slope := 1 / (end - s.position(from))
		b.Pieces[len(s.Knots)] = Piece{Functions: []int32{int32(from), int32(last)}, Coefficients: []float64{0, -slope, 1, slope}, Origin: end}
	}
	missing := b.at(s.Quantiles[len(s.Quantiles)/2])
	if s.Gaps {
		missing = Piece{Functions: []int32{int32(s.functions())}, Coefficients: []float64{1}}
	}
	b.Pieces = append(b.Pieces, missing)
	return b
}

// piece returns the B-splines between knot k and the next, by de Boor's recurrence on polynomials.
func (s *Spline) piece(k int) Piece {
	order, origin := s.Degree+1, s.knot(k)
	splines := [][]float64{append([]float64{1}, make([]float64, s.Degree)...)}
	for degree := 1; degree <= s.Degree; degree++ {
		next := [][]float64{make([]float64, order)}
		for j, lower := range splines {
			from, to := s.knot(k-degree+1+j), s.knot(k+1+j)
			rising := make([]float64, order) // (x − from)/(to − from) times the lower spline
			kernel.Scale(rising, (origin-from)/(to-from), lower)
			kernel.Axpy(rising[1:], 1/(to-from), lower[:s.Degree])
			kernel.Axpy(next[j], 1, lower)
			kernel.Axpy(next[j], -1, rising)
			next = append(next, rising)
		}
		splines = next
	}
	functions := indices.UpTo[int32](order)
	number := func(j int32) int32 { return (int32(k) + j) % int32(s.functions()) }
	slices.SortFunc(functions, func(a, b int32) int { return cmp.Compare(number(a), number(b)) })
	p := Piece{Origin: origin}
	for _, j := range functions {
		p.Functions, p.Coefficients = append(p.Functions, number(j)), append(p.Coefficients, splines[j]...)
	}
	return p
}

// Grid returns points enough to draw the spline by straight lines between them.
func (s *Spline) Grid() (x []float64) {
	for k, knot := range s.Knots[1:] {
		for step := range s.Degree {
			x = append(x, s.Knots[k]+(knot-s.Knots[k])*float64(step)/float64(s.Degree))
		}
	}
	return append(x, s.Knots[len(s.Knots)-1])
}

// position returns where a function's coefficient is about the curve's height: its Greville abscissa.
func (s *Spline) position(function int) (x float64) {
	for k := range s.Degree {
		x += s.knot(function-k) / float64(s.Degree)
	}
	return x
}

// differences returns the first and the second differences of neighbouring coefficients, a row
// each. The second are zero for any straight line, however the knots lie, and are of one size
// everywhere, so that a curve may bend sooner where there are more rows.
func (s *Spline) differences() (first, second Sparse) {
	n, wraps := s.functions(), s.Period != 0
	first.Start, second.Start = []int32{0}, []int32{0}
	add := func(to *Sparse, from int, weights ...float64) {
		if from+len(weights) > n && !wraps {
			return
		}
		for k, weight := range weights {
			to.Index, to.Value = append(to.Index, int32((from+k)%n)), append(to.Value, weight)
		}
		to.Start = append(to.Start, int32(len(to.Index)))
	}
	for j := range n {
		before, after := s.position(j+1)-s.position(j), s.position(j+2)-s.position(j+1)
		share := before / math.Max(before+after, math.SmallestNonzeroFloat64)
		add(&first, j, -1, 1)
		add(&second, j, 2*(1-share), -2, 2*share)
	}
	return first, second
}
