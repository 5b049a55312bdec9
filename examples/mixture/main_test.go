package main

func Example() {
	main()
	// Output:
	// converged
	// Adelie    [148   4   0]
	// Chinstrap [ 14  54   0]
	// Gentoo    [  1   0 123]
}
