// Package synthetic writes the seeded data files that the benchmarks run on.
package synthetic

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
)

// A Generator writes a data file.
type Generator func(w *bufio.Writer, rng *rand.Rand)

// A Response draws a target from a row's scores.
type Response func(rng *rand.Rand, scores []float64) float64

// Gaussian adds standard normal noise.
func Gaussian(rng *rand.Rand, z []float64) float64 { return z[0] + rng.NormFloat64() }

// Skewed has the long right tail that makes a quantile differ from the mean.
func Skewed(rng *rand.Rand, z []float64) float64 { return z[0] + 2*rng.ExpFloat64() }

// Bernoulli draws 0 or 1 from log odds.
func Bernoulli(rng *rand.Rand, z []float64) float64 {
	if rng.Float64() < 1/(1+math.Exp(-z[0])) {
		return 1
	}
	return 0
}

// Categorical draws from the softmax of the scores, by adding Gumbel noise.
func Categorical(rng *rand.Rand, z []float64) float64 {
	for k := range z {
		z[k] -= math.Log(rng.ExpFloat64())
	}
	return float64(slices.Index(z, slices.Max(z)))
}

// Poisson draws a count from the log of its mean.
func Poisson(rng *rand.Rand, z []float64) (count float64) {
	for left := math.Exp(z[0]) - rng.ExpFloat64(); left > 0; left -= rng.ExpFloat64() {
		count++
	}
	return count
}

// Gamma draws an amount of shape 2, in cents, whose mean is 1000 times the score's exponential.
func Gamma(rng *rand.Rand, z []float64) float64 {
	return math.Ceil(50_000*math.Exp(z[0])*(rng.ExpFloat64()+rng.ExpFloat64())) / 100
}

// Tweedie adds up a Poisson number of amounts, which is none in nine rows of ten. Its power is 1.5.
func Tweedie(rng *rand.Rand, z []float64) (total float64) {
	for range int(Poisson(rng, []float64{z[0]/2 - math.Ln10})) {
		total += math.Ceil(100_000 * math.Exp(z[0]/2) * rng.ExpFloat64())
	}
	return total / 100
}

// Dense describes Gaussian columns with correlation 0.9^|i−j|, each scaled by 0.1 to 1000
// and shifted, and a target from scores of deviation 2.
type Dense struct {
	Rows, Columns int
	Respond       Response
	Outputs       int     // the number of scores, by default 1
	Active        float64 // the share of the true weights that are not zero, by default all
	Levels        int     // of one more column, of text, if any
	Exposed       bool    // adds a column "exposure", whose log is added to the first score
}

const correlation = 0.9

// Write is a [Generator].
func (d Dense) Write(w *bufio.Writer, rng *rand.Rand) {
	scale, shift := make([]float64, d.Columns), make([]float64, d.Columns)
	for j := range scale {
		scale[j] = math.Pow(10, 4*rng.Float64()-1)
		shift[j] = 3 * scale[j] * rng.NormFloat64()
		fmt.Fprintf(w, "x%d,", j)
	}
	if d.Levels > 0 {
		fmt.Fprint(w, "group,")
	}
	if d.Exposed {
		fmt.Fprint(w, "exposure,")
	}
	fmt.Fprintln(w, "y")
	weights := make([][]float64, cmp.Or(d.Outputs, 1))
	for k := range weights {
		weights[k] = d.weights(rng)
	}
	effects, scores, line := normals(rng, d.Levels, 0.5), make([]float64, len(weights)), []byte{}
	for range d.Rows {
		clear(scores)
		line = line[:0]
		x := rng.NormFloat64()
		for j := range d.Columns {
			for k := range scores {
				scores[k] += weights[k][j] * x
			}
			line = append(appendRounded(line, shift[j]+scale[j]*x), ',')
			x = correlation*x + math.Sqrt(1-correlation*correlation)*rng.NormFloat64()
		}
		if d.Levels > 0 {
			level := rng.IntN(d.Levels)
			scores[level%len(scores)] += effects[level]
			line = fmt.Appendf(line, "level%d,", level)
		}
		if d.Exposed {
			years := float64(1+rng.IntN(100)) / 100
			scores[0] += math.Log(years)
			line = append(appendRounded(line, years), ',')
		}
		w.Write(append(appendRounded(line, d.Respond(rng, scores)), '\n'))
	}
}

func (d Dense) weights(rng *rand.Rand) []float64 {
	weights := make([]float64, d.Columns)
	for _, j := range rng.Perm(d.Columns)[:int(math.Ceil(cmp.Or(d.Active, 1)*float64(d.Columns)))] {
		weights[j] = rng.NormFloat64()
	}
	variance, earlier := 0.0, 0.0
	for _, v := range weights {
		variance += v * (v + 2*earlier)
		earlier = correlation * (earlier + v)
	}
	for j := range weights {
		weights[j] *= 2 / math.Sqrt(variance)
	}
	return weights
}

// appendRounded writes x to four decimals, and a whole number without any.
func appendRounded(line []byte, x float64) []byte {
	if x == math.Trunc(x) {
		return strconv.AppendInt(line, int64(x), 10)
	}
	return strconv.AppendFloat(line, x, 'f', 4, 64)
}

// Claims writes four numbers, five categories with 339 unevenly filled levels, and targets
// from scores of deviation about 0.5. The largest category's names need quotes.
func Claims(rows int, respond Response) Generator {
	return func(w *bufio.Writer, rng *rand.Rand) {
		const numbers, effect = 4, 0.5 / 3
		var effects [][]float64
		for _, levels := range []int{4, 10, 25, 50, 250} {
			effects = append(effects, normals(rng, levels, effect))
		}
		slopes := normals(rng, numbers, effect)
		fmt.Fprintln(w, "x0,x1,x2,x3,c0,c1,c2,c3,c4,y")
		for range rows {
			score := 0.0
			for j, slope := range slopes {
				x := rng.NormFloat64()
				score += slope * x
				fmt.Fprintf(w, "%.4f,", (x+2)*math.Pow(10, float64(j-1)))
			}
			for _, effect := range effects {
				level := int(math.Pow(rng.Float64(), 2) * float64(len(effect)))
				if score += effect[level]; len(effect) > 100 {
					fmt.Fprintf(w, `"district %d, north",`, level)
				} else {
					fmt.Fprintf(w, "level%d,", level)
				}
			}
			fmt.Fprintln(w, respond(rng, []float64{score}))
		}
	}
}

// Documents writes LIBSVM rows whose columns follow Zipf's law, like the words of a text.
func Documents(rows, columns, perRow int) Generator {
	return func(w *bufio.Writer, rng *rand.Rand) {
		weights := normals(rng, columns+1, 2/math.Sqrt(float64(perRow)/3))
		for range rows {
			var indices []int
			for len(indices) < perRow {
				index := int(math.Pow(float64(columns+1), rng.Float64()))
				if at, found := slices.BinarySearch(indices, index); !found {
					indices = slices.Insert(indices, at, index)
				}
			}
			score, line := 0.0, []byte{}
			for _, index := range indices {
				value := max(rng.Float64(), 1e-4)
				score += weights[index] * value
				line = appendRounded(append(strconv.AppendInt(append(line, ' '), int64(index), 10), ':'), value)
			}
			fmt.Fprintf(w, "%g%s\n", 2*Bernoulli(rng, []float64{score})-1, line)
		}
	}
}

func normals(rng *rand.Rand, n int, deviation float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = deviation * rng.NormFloat64()
	}
	return values
}

// File writes the file unless an earlier run has.
func File(path string, seed uint64, write Generator) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	f, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 1<<20)
	write(w, rand.New(rand.NewPCG(seed, 0)))
	if err := errors.Join(w.Flush(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
