package survival

import "testing"

func TestTheBoundaryIsFoundFromAnyGuess(t *testing.T) {
	for _, c := range []struct{ most, clusterSize, within int }{{0, 5, 0}, {1, 5, 0}, {23, 40, 0}, {90, 1000, 4}} {
		for boundary := 0; boundary <= c.most; boundary++ {
			for guess := 0; guess <= c.most; guess++ {
				tests := 0
				good, bad := findBoundary(c.most, guess, stepFor(c.clusterSize), func(count int) bool {
					tests++
					return count <= boundary
				})
				if good > boundary || good < boundary-c.within || bad <= boundary || guess == boundary && tests > 3 {
					t.Fatalf("%+v: from %d, %d tests put %d between %d and %d", c, guess, tests, boundary, good, bad)
				}
			}
		}
	}
}
