package kernel

// Channels is how many values a knot of [Curves] has.
const Channels = 4

// Curves are straight between knots. Curve j reads its position in column Inputs[j] of a row, where k
// stands for knot Firsts[j]+k of a table. The assembly trusts that this knot and the next exist.
type Curves struct{ Inputs, Firsts []int32 }

// Interpolate sets each row of values to the curves' channels, given those of each knot in table. It
// also interpolates the knots' scores, into the cells of scored that match the positions.
func Interpolate[T Float](c Curves, values, scored []T, positions Grid[T], table, scores []T) {
	c.need(len(values), positions.Rows)
	need(len(positions.Data), len(scored))
	interpolate(values, positions.Data, table, scored, scores, c.Inputs, c.Firsts, positions.Rows, positions.Stride)
}

// Spread is the transpose of Interpolate: it adds the values to the knots on either side.
func Spread[T Float](c Curves, table, values []T, positions Grid[T]) {
	c.need(len(values), positions.Rows)
	spread(values, positions.Data, table, c.Inputs, c.Firsts, positions.Rows, positions.Stride)
}

func (c Curves) need(values, rows int) {
	need(len(c.Inputs), len(c.Firsts))
	need(Channels*len(c.Inputs)*rows, values)
}

// RunningSums adds to each of a table's knots those before it or, if backwards, those after it.
func RunningSums[T Float](table []T, backwards bool) {
	if backwards {
		runningSums(table, len(table)-Channels, -Channels)
	} else {
		runningSums(table, 0, Channels)
	}
}

func runningSumsGo[T Float](table []T, first, step int) {
	var sums [Channels]T
	for k := range len(table) / Channels {
		knot := table[first+k*step:][:Channels]
		for c := range sums {
			sums[c] += knot[c]
			knot[c] = sums[c]
		}
	}
}

func interpolateGo[T Float](values, positions, table, scored, scores []T, inputs, firsts []int32, rows, width int) {
	for i := range rows {
		for j, input := range inputs {
			cell := i*width + int(input)
			knot, share := locate(positions[cell], firsts[j])
			scored[cell] = scores[knot] + share*(scores[knot+1]-scores[knot])
			for c, low := range table[Channels*knot:][:Channels] {
				values[c] = low + share*(table[Channels*(knot+1)+c]-low)
			}
			values = values[Channels:]
		}
	}
}

func spreadGo[T Float](values, positions, table []T, inputs, firsts []int32, rows, width int) {
	for i := range rows {
		for j, input := range inputs {
			knot, share := locate(positions[i*width+int(input)], firsts[j])
			for c, value := range values[:Channels] {
				table[Channels*knot+c] += value - share*value
				table[Channels*(knot+1)+c] += share * value
			}
			values = values[Channels:]
		}
	}
}

func locate[T Float](position T, first int32) (knot int, share T) {
	return int(first) + int(position), position - T(int(position))
}
