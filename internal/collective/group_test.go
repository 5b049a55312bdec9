package collective_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/collective/collectivetest"
)

func onThree(t *testing.T, work func(*collective.Group) error) []error {
	_, errs := collectivetest.Run(3, func(r collective.Reducer) (struct{}, error) {
		g, _ := collective.Begin(t.Context(), r)
		return struct{}{}, g.End(work(g))
	})
	return errs
}

func TestSumsOfEveryLength(t *testing.T) {
	assert.Equal(t, make([]error, 3), onThree(t, func(g *collective.Group) error {
		for length := range 130 {
			values := slices.Repeat([]float64{float64(length + g.Rank())}, length)
			if err := g.Sum(values); err != nil {
				return err
			}
			assert.Equal(t, slices.Repeat([]float64{float64(3*length + 3)}, length), values)
		}
		return nil
	}))
}

func TestGatherKeepsEveryBit(t *testing.T) {
	type value struct {
		Text    string
		Numbers []float64
	}
	for length := range 14 {
		all := []value{{strings.Repeat("\xff", length), []float64{math.Inf(-1), 5e-324}}, {}, {Text: strings.Repeat("é\x00", 500)}}
		assert.Equal(t, make([]error, 3), onThree(t, func(g *collective.Group) error {
			got, err := collective.Gather(g, all[g.Rank()])
			assert.Equal(t, all, got)
			return err
		}))
	}
}

func TestAFailureReachesRanksInAnySum(t *testing.T) {
	full := errors.New("the disk is full")
	errs := onThree(t, func(g *collective.Group) error {
		if g.Rank() == 0 {
			_ = g.Sum(make([]float64, 1000))
			return g.Sum(nil) // fails again, with no one left to wait for
		}
		return []error{1: full, 2: errors.New("a later fault")}[g.Rank()]
	})
	assert.Equal(t, fmt.Sprint([]error{full, full, full}), fmt.Sprint(errs))
	assert.Same(t, full, errs[1])
}

func TestRanksOutOfStepFailRatherThanHang(t *testing.T) {
	for _, lengths := range [][]int{{100, 200, 300}, {1, 1, -1}} {
		for _, err := range onThree(t, func(g *collective.Group) error {
			if lengths[g.Rank()] < 0 {
				return nil
			}
			return g.Sum(make([]float64, lengths[g.Rank()]))
		}) {
			assert.ErrorIs(t, err, collective.ErrOutOfStep)
		}
	}
}

func TestContextsEndAtTheSameSum(t *testing.T) {
	sums, _ := collectivetest.Run(3, func(r collective.Reducer) (sums int, err error) {
		own, cancel := context.WithCancel(t.Context())
		defer cancel()
		g, agreed := collective.Begin(own, r)
		for ; agreed.Err() == nil && sums < 100; sums++ {
			if r.Rank() == 1 && sums == 4 {
				cancel()
			}
			err = g.Sum(nil)
		}
		assert.ErrorIs(t, g.End(err), context.Canceled)
		return sums, nil
	})
	assert.Equal(t, []int{5, 5, 5}, sums)
}
