package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
)

// mostTimeouts is how many batches may end in a timeout before the rest are given up.
const mostTimeouts = 3

// patience keeps a server that hangs from taking a whole timeout for each namespace, without a word.
type patience struct {
	warn     func(message string)
	giveUp   context.CancelCauseFunc
	warned   sync.Once
	timeouts atomic.Int64
}

// afterQuery says so at the first timeout.
func (p *patience) afterQuery(err error) {
	if isTimeout(err) && p.warn != nil {
		p.warned.Do(func() { p.warn(fmt.Sprint("Prometheus is slow: ", err)) })
	}
}

// afterBatch counts the timeouts that smaller queries did not cure.
func (p *patience) afterBatch(err error) {
	if isTimeout(err) && p.timeouts.Add(1) == mostTimeouts {
		p.giveUp(fmt.Errorf("gave up after %d timeouts; try a shorter --window, or one --namespace", mostTimeouts))
	}
}

var errNoAnswer = errors.New("a query got no answer")

func isTimeout(err error) bool {
	failure, ok := errors.AsType[*serverError](err)
	return errors.Is(err, errNoAnswer) ||
		ok && (failure.kind == "timeout" || failure.status == http.StatusGatewayTimeout)
}
