package admission

// The tests are outside the package, so that they can put a cause into words.
var (
	Describe = describe
	Covers   = covers
)
