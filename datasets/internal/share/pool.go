package share

import (
	"slices"

	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/storage"
)

// inTurn lets each rank tell all the others what the ranks before it have not. So no more
// travels than they hold between them, however many they are.
func inTurn[T any](ranks *collective.Group, tell func() T, hear func(T)) error {
	for rank := range ranks.Size() {
		news, err := collective.Broadcast(ranks, rank, func() (T, error) { return tell(), nil })
		if err != nil {
			return err
		}
		hear(news)
	}
	return nil
}

// PoolSpellings fills empty dictionaries with all the ranks' spellings, which are the same on every
// rank, and adds those to this rank's own.
func PoolSpellings(ranks *collective.Group, own, pooled []*levels.Dictionary) ([]*levels.Dictionary, error) {
	if !slices.ContainsFunc(pooled, func(d *levels.Dictionary) bool { return d != nil }) {
		return pooled, nil
	}
	return pooled, inTurn(ranks, func() map[int]levels.Spellings {
		news := map[int]levels.Spellings{}
		for i, d := range own {
			if d != nil && !pooled[i].Full.Load() {
				news[i] = d.Except(pooled[i])
			}
		}
		return news
	}, func(news map[int]levels.Spellings) {
		for i, s := range news {
			pooled[i].Add(s)
			own[i].Add(s)
		}
	})
}

// PoolIndices adds the other ranks' LIBSVM indices to this one's.
func PoolIndices(ranks *collective.Group, indices *storage.IndexSet) error {
	if indices == nil {
		return nil
	}
	var told storage.IndexSet
	own := indices.List()
	return inTurn(ranks, func() (news []int32) {
		for _, index := range own {
			if !told.Has(index) {
				news = append(news, int32(index))
			}
		}
		return news
	}, func(news []int32) {
		told.Add(news)
		indices.Add(news)
	})
}
