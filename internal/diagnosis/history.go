package diagnosis

import "time"

// A History keeps the course of a fit in bounded memory: each of the first 200 iterations,
// then one in every 1% of the count so far, and always the latest. A million iterations
// leave about a thousand points.
type History struct {
	Points []Point
	// Parts counts the minimisations that made up the fit. It is above 1 where each class is
	// fitted against the rest, and a point's F is then that of one class alone.
	Parts int

	began  time.Time
	before int  // the iterations of the earlier parts
	due    int  // the next iteration to keep
	loose  bool // the latest point gives way to the next
}

// A Point is one iterate of a fit. Numbers that are not known are NaN.
type Point struct {
	Iteration int
	F         float64
	// GradientNorm is the gradient's largest entry, and Residual what is held to the tolerance.
	GradientNorm, Residual float64
	Step                   float64 // the step size that led here
	Elapsed                time.Duration
}

// NewHistory returns an empty history whose clock starts now.
func NewHistory() *History { return &History{began: time.Now()} }

// Add records an iteration of the current part, and the time.
func (h *History) Add(p Point) {
	if p.Iteration == 0 {
		h.Parts, h.before = h.Parts+1, h.Last().Iteration
	}
	if h.loose {
		h.Points = h.Points[:len(h.Points)-1]
	}
	at := h.before + p.Iteration
	p.Iteration, p.Elapsed = at, time.Since(h.began)
	h.Points = append(h.Points, p)
	h.loose = at < h.due
	if !h.loose {
		h.due = at + max(1, at/100)
	}
}

// Last returns the latest point, or the zero Point if there is none.
func (h *History) Last() Point {
	if len(h.Points) == 0 {
		return Point{}
	}
	return h.Points[len(h.Points)-1]
}
