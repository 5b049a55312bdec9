package design

import "github.com/descent/descent/internal/kernel"

// addAverageEffects gives the rows of z with an unseen level their column's mean training effect.
func (t *Tile) addAverageEffects(z kernel.Matrix, w []float64) {
	for j := range t.layout.categories {
		c := &t.layout.categories[j]
		if !c.inexact {
			continue
		}
		var effect []float64
		for i, code := range t.codes[j] {
			if c.input[code] != Unseen || t.Weight[i] == 0 {
				continue
			}
			if effect == nil {
				effect = t.effects.of(c, w, z.Cols)
			}
			kernel.AxpyShort(z.Row(i), 1, effect)
		}
	}
}

// averageEffects are kept for the length of a pass, as a column may have far more levels
// than a tile has rows.
type averageEffects map[effectKey][]float64

type effectKey struct {
	column  *category
	weights *float64
}

func (known averageEffects) of(c *category, w []float64, scores int) []float64 {
	key := effectKey{c, &w[0]}
	if known[key] == nil {
		effect, levels := make([]float64, scores), w[c.first*scores:]
		if scores == 1 {
			effect[0] = kernel.Dot(c.Shares, levels)
		} else {
			for level, share := range c.Shares {
				kernel.Axpy(effect, share, levels[level*scores:][:scores])
			}
		}
		known[key] = effect
	}
	return known[key]
}
