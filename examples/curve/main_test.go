package main

// These are the estimates that Bates and Watts publish.
func Example() {
	main()
	// Output: converged: top 212.7, half 0.06412
}
