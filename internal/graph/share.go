package graph

import "slices"

// shareMemory has each elementwise op write over an operand that nothing else reads, which
// keeps a network's backward pass in cache.
func (p *program) shareMemory() {
	steps := slices.Concat(p.forward, p.backward)
	readers, makers := map[int]int{p.result: 1}, map[int]*op{}
	for _, g := range p.gradients {
		if g.fused == nil {
			readers[g.result]++
		}
		steps = append(steps, step{operands: g.operands})
	}
	for _, s := range steps {
		for _, place := range s.operands {
			readers[place]++
		}
	}
	for _, s := range steps {
		o, fused := s.op.(*op)
		if !fused {
			continue
		}
		if o.elementwise && readers[s.operands[0]] == 1 && makers[s.operands[0]] != nil {
			o.value = makers[s.operands[0]].result()
		}
		makers[s.result] = o
	}
}
