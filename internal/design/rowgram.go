package design

import "github.com/descent/descent/internal/kernel"

// RowGram returns the lower triangle of X·diag(scale)²·Xᵀ, which relates this machine's rows to
// each other. The inputs must all be dense. Rows without weight count as zero.
func (m *Matrix) RowGram(scale []float64) (kernel.Matrix, error) {
	const panelValues, strip = 1 << 19, 48
	rows := m.rows.Table.Rows()
	width := min(max(panelValues/rows, panelRows), m.Inputs())
	gram, panel := kernel.NewMatrix(rows, rows), NewScores(rows, width)
	for first := 0; first < m.Inputs(); first += width {
		panel.Cols = min(width, m.Inputs()-first)
		err := m.Each(float64(100*panel.Cols), func(t *Tile) {
			for k, raw := range t.Raw()[first:][:panel.Cols] {
				centre, factor := m.Transform(first + k)
				for i, w := range t.Weight {
					if w > 0 {
						panel.Data[(t.First+i)*panel.Stride+k] = (raw[i] - centre) * factor * scale[first+k]
					}
				}
			}
		})
		if err != nil {
			return gram, err
		}
		m.rows.Pool.Run(ceilDiv(rows, strip), func(_, task int) { // the longest first
			to := rows - task*strip
			from := max(0, to-strip)
			kernel.AddMulT(gram.Slice(from, to, 0, to), panel.Slice(from, to, 0, panel.Cols), panel.Slice(0, to, 0, panel.Cols))
		})
	}
	return gram, nil
}
