package train

// Limits past which a fit is refused, before it allocates.
const (
	maxClasses    = 2000
	manyClasses   = 100 // more than this must have two rows each on average
	maxParameters = 20_000_000
	maxThreads    = 4096
)
