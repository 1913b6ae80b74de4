package apiserver

import (
	"testing"
	"testing/synctest"
	"time"
)

// steadyStream holds what has arrived at some rate, as a socket does, and counts how often it is read.
type steadyStream struct {
	began          time.Time
	bytesPerSecond int
	taken, reads   int
}

func (s *steadyStream) waiting() int {
	return int(time.Since(s.began).Milliseconds())*s.bytesPerSecond/1000 - s.taken
}

func (s *steadyStream) Read(into []byte) (int, error) {
	for s.waiting() == 0 {
		time.Sleep(time.Millisecond)
	}
	n := min(s.waiting(), len(into))
	s.taken, s.reads = s.taken+n, s.reads+1
	return n, nil
}

func TestEventsGatherButListsAndHandshakesDoNotWait(t *testing.T) {
	const pause, span, ofEvents, ofAList = 250 * time.Millisecond, 2 * time.Second, 100_000, 50_000_000
	for name, c := range map[string]struct {
		age                   time.Duration
		bytesPerSecond        int
		leastReads, mostReads int
	}{
		"events":           {time.Minute, ofEvents, 8, 9},
		"a list":           {time.Minute, ofAList, 1700, 2000},
		"a new connection": {0, ofEvents, 2000, 2000},
	} {
		synctest.Test(t, func(t *testing.T) {
			stream := &steadyStream{began: time.Now(), bytesPerSecond: c.bytesPerSecond}
			reader := &pausingReader{source: stream, pause: pause, opened: time.Now().Add(-c.age)}
			for buffer := make([]byte, gatherBytes); time.Since(stream.began) < span; {
				if _, err := reader.Read(buffer); err != nil {
					t.Fatal(err)
				}
			}
			if stream.reads < c.leastReads || stream.reads > c.mostReads || stream.waiting() > 0 {
				t.Errorf("%s: %d reads left %d bytes", name, stream.reads, stream.waiting())
			}
		})
	}
}
