package graph

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A program is a graph in the order in which its ops run. It replaces TapeMachine,
// whose goroutine, thread lock and fresh buffers cost more than a tile's arithmetic.
type program struct {
	*Builder
	root      *G.Node
	values    []G.Value // of each node that is needed
	result    int       // the root's place in values
	sizes     []int     // of the blocks of parameters
	place     map[*G.Node]int
	forward   []step
	backward  []step
	gradients []gradient
}

// A step computes one value from others.
type step struct {
	op       G.Op
	result   int
	operands []int
	args     []G.Value
}

// A gradient says how to add one parameter block's gradient to the flat sum: by
// running fused, or else by reading the value.
type gradient struct {
	step
	fused *op
}

// newBuilder calls build, and turns the panics of gorgonia.Must into errors.
func newBuilder(inputs, tileRows int, build Build) (b *Builder, root *G.Node, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("building the graph: %v", r)
		}
	}()
	b = &Builder{graph: G.NewGraph(), inputs: inputs, tileRows: tileRows, factor: 1}
	if root = build(b); root == nil {
		return nil, nil, errors.New("building the graph: it has no result")
	}
	return b, root, nil
}

// parameters returns the length of the flat parameter vector.
func (b *Builder) parameters() int {
	total := 0
	for _, p := range b.params {
		total += size(p)
	}
	return total
}

// compile orders the ops that root needs. The parameters take the first places.
func compile(b *Builder, root *G.Node) *program {
	p := &program{Builder: b, root: root, place: map[*G.Node]int{}}
	for _, n := range b.params {
		p.hold(n, nil)
		p.sizes = append(p.sizes, size(n))
	}
	p.result = p.schedule(root, &p.forward)
	return p
}

// bind has the parameters share theta's memory. Fused ops allow the last block to be cut short.
func (p *program) bind(theta []float64) {
	for i, size := range p.sizes {
		block := theta[:min(size, len(theta))]
		if t, ok := p.values[i].(*tensor.Dense); ok {
			point(t, block)
		} else if len(block) < size {
			p.values[i] = newValue(tensor.Shape{len(block)}, block)
		} else {
			p.values[i] = newValue(p.params[i].Shape(), block)
		}
		theta = theta[len(block):]
	}
}

// differentiate adds the backward pass. It leaves out what none of the given parameters
// needs, such as gradients with respect to the data.
func (p *program) differentiate(params G.Nodes) error {
	grads, err := G.Grad(p.root, params...)
	if err != nil {
		return fmt.Errorf("differentiating the graph: %w", err)
	}
	for _, n := range grads {
		var g gradient
		if fused, ok := n.Op().(*op); ok && fused.accumulate != nil {
			g.step, g.fused = p.stepFor(n, &p.backward), fused
		} else {
			g.result = p.schedule(n, &p.backward)
		}
		p.gradients = append(p.gradients, g)
	}
	return nil
}

// schedule appends the steps that n still needs, and returns the place of its value.
func (p *program) schedule(n *G.Node, steps *[]step) int {
	if place, ok := p.place[n]; ok {
		return place
	}
	if n.Op() == nil {
		return p.hold(n, n.Value())
	}
	s := p.stepFor(n, steps)
	s.result = p.hold(n, nil)
	*steps = append(*steps, s)
	return s.result
}

func (p *program) stepFor(n *G.Node, steps *[]step) step {
	s := step{op: n.Op()}
	for operands := p.graph.From(n.ID()); operands.Next(); {
		s.operands = append(s.operands, p.schedule(operands.Node().(*G.Node), steps))
	}
	s.args = make([]G.Value, len(s.operands))
	return s
}

func (p *program) hold(n *G.Node, v G.Value) int {
	p.place[n] = len(p.values)
	p.values = append(p.values, v)
	return p.place[n]
}

// run evaluates the graph on a tile and returns the root's value. Unless grad is
// nil, it also adds the root's gradient to grad.
func (p *program) run(t *design.Tile, grad []float64) (result []float64, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("running the graph: %v", r)
		}
	}()
	p.tile = t
	if err := p.execute(p.forward); err != nil {
		return nil, err
	}
	if grad != nil {
		if err := p.execute(p.backward); err != nil {
			return nil, err
		}
		p.addGradients(grad)
	}
	return floats(p.values[p.result]), nil
}

func (p *program) execute(steps []step) (err error) {
	for i := range steps {
		s := &steps[i]
		if p.values[s.result], err = s.op.Do(p.operands(s)...); err != nil {
			return fmt.Errorf("running %v: %w", s.op, err)
		}
	}
	return nil
}

// addGradients goes from the last block to the first, as grad has no room for the end of a
// first block that is postponed or cut short.
func (p *program) addGradients(grad []float64) {
	for i := len(p.gradients) - 1; i >= 0; i-- {
		g, from := &p.gradients[i], 0
		if i > 0 {
			from = len(grad) - p.sizes[i]
		}
		sum := grad[from:]
		if grad = grad[:from]; g.fused != nil {
			g.fused.addTo(sum, p.operands(&g.step))
		} else {
			kernel.Axpy(sum, 1, floats(p.values[g.result]))
		}
	}
}

func (p *program) operands(s *step) []G.Value {
	for i, place := range s.operands {
		s.args[i] = p.values[place]
	}
	return s.args
}
