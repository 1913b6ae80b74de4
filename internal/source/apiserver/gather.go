package apiserver

import (
	"bufio"
	"io"
	"net"
	"time"
)

const (
	// gatherBytes is the most that one system call reads.
	gatherBytes = 128 << 10
	// timePerByte sets the rate, 4 MB a second, above which a connection carries a list or a backlog.
	timePerByte = 250 * time.Nanosecond
	// gatherAfter spares a new connection's handshake and first requests.
	gatherAfter = 3 * time.Second
)

// gathering lets a connection's events gather in the kernel, since to wake for one costs more than to decode it.
func gathering(conn net.Conn, pause time.Duration) net.Conn {
	paced := &pausingReader{source: conn, pause: pause, opened: time.Now()}
	return gatheringConn{conn, bufio.NewReaderSize(paced, gatherBytes)}
}

type gatheringConn struct {
	net.Conn
	buffer *bufio.Reader
}

func (c gatheringConn) Read(into []byte) (int, error) { return c.buffer.Read(into) }

// pausingReader rests whenever it has read all that there was, unless much is arriving.
type pausingReader struct {
	source    io.Reader
	pause     time.Duration
	isDrained bool
	// caughtUp is when the bytes so far would have been read at the rate of timePerByte.
	opened, caughtUp time.Time
}

func (r *pausingReader) Read(into []byte) (int, error) {
	if r.isDrained && time.Until(r.caughtUp) < r.pause/2 && time.Since(r.opened) > gatherAfter {
		time.Sleep(r.pause)
	}
	n, err := r.source.Read(into)
	behind := max(time.Until(r.caughtUp), 0) + time.Duration(n)*timePerByte
	r.isDrained, r.caughtUp = n < len(into), time.Now().Add(min(behind, 2*r.pause))
	return n, err
}
