package main

func Example() {
	main()
	// Output:
	// audit failed: range(amount) [[3 -7.50]]
	// published: true total: 32.40
}
