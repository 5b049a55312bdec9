package design

// Narrowed returns the same rows with only some of the dense inputs, and all the others. It
// lists the inputs that are left: those wanted, the intercept, and any that a term computes
// together with a wanted one. If that leaves all, it returns m.
func (m *Matrix) Narrowed(wanted func(input int) bool) (_ *Matrix, inputs []int) {
	from, l := m.layout, *m.layout
	l.numbers, l.centre, l.factor, l.categories = nil, nil, nil, nil
	next := 0
	if from.intercept {
		inputs, next = []int{0}, 1
	}
	for _, n := range from.numbers {
		for k := 0; k < n.count; k++ {
			if !wanted(next + k) {
				continue
			}
			if n.column != nil {
				l.numbers, inputs = append(l.numbers, numbers{count: 1, column: n.column, skip: n.skip + k}), append(inputs, next+k)
				continue
			}
			l.numbers = append(l.numbers, n)
			for k = 0; k < n.count; k++ {
				inputs = append(inputs, next+k)
			}
		}
		next += n.count
	}
	for _, j := range inputs {
		l.centre, l.factor = append(l.centre, from.centre[j]), append(l.factor, from.factor[j])
	}
	dropped := from.dense() - l.dense()
	for _, c := range from.categories {
		l.categories = append(l.categories, newCategory(c.Factor, c.first-dropped))
	}
	for j := from.dense(); j < from.inputs; j++ {
		inputs = append(inputs, j)
	}
	if dropped == 0 {
		return m, inputs
	}
	l.inputs, l.firstSparse = l.inputs-dropped, l.firstSparse-dropped
	view := *m
	view.layout, view.workspace, view.Entries = &l, newWorkspace(m.Workers()), m.Entries-float64(dropped)
	return &view, inputs
}
