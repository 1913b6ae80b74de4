package server

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
)

// writeTimeout is how long a client may refuse to read before it loses its turn and its snapshot.
const writeTimeout = 10 * time.Second

// limitConcurrency serves so many requests at once, or any number for 0. The others wait their turn.
func limitConcurrency(limit int, next http.Handler) http.Handler {
	turns := semaphore.NewWeighted(cmp.Or(int64(limit), math.MaxInt64))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if turns.Acquire(r.Context(), 1) != nil {
			return
		}
		defer turns.Release(1)
		next.ServeHTTP(deadlineWriter{w}, r)
	})
}

// deadlineWriter gives each write its own deadline, so that a slow client is served and a stalled one is not.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(data)
}
