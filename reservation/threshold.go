package reservation

import (
	"fmt"
	"strconv"
	"strings"
)

// A threshold is an eviction threshold: an amount, or a share of capacity.
type threshold struct {
	bytes int64
	// share is a float32 because the kubelet's is: its 10% of 124 GiB is 198 bytes above a tenth.
	share float32
}

type eviction struct{ memory, storage threshold }

// defaultEviction is the Linux kubelet's own.
var defaultEviction = eviction{memory: threshold{bytes: 100 * mib}, storage: threshold{share: 0.1}}

func evictionAt(memoryBytes int64) eviction {
	return eviction{memory: threshold{bytes: memoryBytes}, storage: defaultEviction.storage}
}

func (e eviction) of(capacity Amounts) Amounts {
	return Amounts{MemoryBytes: e.memory.of(capacity.MemoryBytes), StorageBytes: e.storage.of(capacity.StorageBytes)}
}

func (t threshold) of(capacity int64) int64 {
	switch {
	case t.share == 0:
		return t.bytes
	case t.share >= 1:
		return capacity
	}
	return int64(float64(capacity) * float64(t.share))
}

func parseThreshold(text string, parseAmount func(string) (int64, error)) (threshold, error) {
	number, isShare := strings.CutSuffix(text, "%")
	if !isShare {
		bytes, err := parseAmount(text)
		return threshold{bytes: bytes}, err
	}
	if text == "100%" { // like 0%, the kubelet's way to switch a signal off
		return threshold{}, nil
	}
	value, err := strconv.ParseFloat(number, 32)
	if inRange := value >= 0 && value <= 100; err != nil || !inRange {
		return threshold{}, fmt.Errorf("%.40q is not a percentage from 0%% to 100%%", text)
	}
	return threshold{share: float32(value) / 100}, nil
}
