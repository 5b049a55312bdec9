package main

import (
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/descent/descent/benchmarks/internal/process"
)

// A contender does the work once.
type contender func() (answer, error)

// timed makes a contender of work that returns a value to compare.
func timed(work func() (float64, error)) contender {
	return func() (answer, error) {
		runtime.GC()
		began := time.Now()
		value, err := work()
		return answer{Seconds: time.Since(began).Seconds(), Value: value}, err
	}
}

// command times a whole process. Its value is the peak resident memory in bytes.
func command(program string, args ...string) contender {
	return timed(func() (float64, error) { return process.Run(exec.Command(program, args...)) })
}

// A row is a line of the results.
type row struct {
	name         string
	ours, theirs answer // with the median time; theirs is zero without a peer
	goal         float64
	floor        float64 // the seconds that the machine's limits allow
	limit        string  // what the floor is
	check        string
}

// race runs the two sides in turn, so that both meet the same noise.
func (b *bench) race(name string, goal float64, ours, theirs contender) (r row, err error) {
	const settle = 150 * time.Millisecond // for the last runner's threads to stop spinning
	r = row{name: name, goal: goal}
	var times [2][]float64
	for range b.runs {
		for side, run := range []contender{ours, theirs} {
			if run == nil {
				continue
			}
			time.Sleep(settle)
			a, err := run()
			if err != nil {
				return r, fmt.Errorf("%s: %w", name, err)
			}
			times[side] = append(times[side], a.Seconds)
			a.Seconds = median(times[side])
			*[]*answer{&r.ours, &r.theirs}[side] = a
		}
	}
	return r, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// agreement words how near the two sides' values are.
func (r *row) agreement(what string) string {
	if r.theirs.Name == "" {
		return ""
	}
	return fmt.Sprintf("%s differ by %.0e", what, math.Abs(r.ours.Value/r.theirs.Value-1))
}

func (r *row) ratio() float64 { return r.theirs.Seconds / r.ours.Seconds }

func printHeader() {
	fmt.Println("| work | descent, s | fastest peer | its time, s | ratio | goal | times the machine's limit | check |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
}

func (r *row) print() {
	var seconds, ratio, distance string
	if r.theirs.Name != "" {
		seconds, ratio = fmt.Sprintf("%.3g", r.theirs.Seconds), fmt.Sprintf("%.3g×", r.ratio())
		if r.ratio() < r.goal {
			ratio += " **short**"
		}
	}
	if r.floor > 0 {
		distance = fmt.Sprintf("%.3g × %s", r.ours.Seconds/r.floor, r.limit)
	}
	fmt.Printf("| %s | %.3g | %s | %s | %s | %.2g× | %s | %s |\n", r.name, r.ours.Seconds, r.theirs.Name, seconds, ratio, r.goal, distance, r.check)
}
