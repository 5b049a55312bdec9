package train

// Limits past which a fit is refused, before it allocates.
const (
	maxClasses    = 2000
	maxParameters = 20_000_000
	maxThreads    = 4096
)
