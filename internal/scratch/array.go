package scratch

// An Array is a slice that may lie in a temporary file. Its values last only while the Array
// itself is reachable.
type Array[T Value] struct{ Values []T }
