package train_test

import (
	"context"
	"fmt"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

// A partner is one of two ranks that swap their numbers over channels. Across machines, Sum
// would be an allreduce.
type partner struct {
	rank  int
	inbox [2]chan []float64
}

func (p partner) Rank() int { return p.rank }
func (p partner) Size() int { return 2 }

func (p partner) Sum(values []float64) error {
	p.inbox[1-p.rank] <- append([]float64(nil), values...)
	for i, v := range <-p.inbox[p.rank] {
		values[i] += v
	}
	return nil
}

func ExampleReducer() {
	ctx, inbox := context.Background(), [2]chan []float64{make(chan []float64, 1), make(chan []float64, 1)}
	var ranks sync.WaitGroup
	for rank := range 2 {
		ranks.Go(func() {
			reducer := partner{rank, inbox}
			share, err := datasets.ReadShare(ctx, reducer, datasets.Options{}, "../datasets/sample/penguins.csv")
			if err != nil {
				panic(err)
			}
			result, err := train.Fit(ctx, share, train.Options{Target: "species", Reducer: reducer})
			if rank == 0 && err == nil {
				fmt.Println(result.Status, "on", result.Rows, "rows of", result.Classes)
			}
		})
	}
	ranks.Wait()
	// Output: converged on 344 rows of [Adelie Chinstrap Gentoo]
}
