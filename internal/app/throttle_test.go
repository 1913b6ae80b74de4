package app

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestSimulationsTakeATenthOfTheTime(t *testing.T) {
	for _, step := range []time.Duration{time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began, pause := time.Now(), throttle(t.Context())
			for range 100 {
				time.Sleep(step)
				pause()
			}
			if took := time.Since(began); took != 1000*step {
				t.Errorf("100 steps of %s took %s", step, took)
			}
		})
	}
}

func TestARestEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		began, pause := time.Now(), throttle(ctx)
		time.Sleep(time.Second)
		if pause(); time.Since(began) != 2*time.Second {
			t.Errorf("it ended after %s", time.Since(began))
		}
	})
}
