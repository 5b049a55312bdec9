package kernel

// Prefetch starts to bring x into cache, and does not wait for it.
func Prefetch(x []float64) { prefetch(x) }

func prefetchGo([]float64) {}
