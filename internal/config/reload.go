package config

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"
)

// ReloadStatus is the outcome of the last attempt to read a File.
type ReloadStatus struct {
	// Up is false while the file is bad.
	Up bool
	// LastSuccess is when the configuration in use was read.
	LastSuccess time.Time
}

// File is a configuration file that may change. It is compared by content, for
// a ConfigMap is updated by swapping a symlink, which leaves no trace on the path itself.
type File struct {
	path string

	mu sync.Mutex
	// content is what was last read, good or bad, and nil if that failed.
	content []byte
	status  ReloadStatus
}

// NewFile reads nothing yet.
func NewFile(path string) *File { return &File{path: path} }

// Load reads the file for the first time.
func (f *File) Load() (loaded Config, err error) {
	_, err = f.reload(true, func(config Config) { loaded = config })
	return loaded, err
}

// Status is the outcome of the last reload.
func (f *File) Status() ReloadStatus {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

// Watch hands apply each new configuration until ctx ends: whenever asked, and at a tick if the content has changed.
// After a bad file, the last good configuration stays in use.
func (f *File) Watch(
	ctx context.Context,
	asked <-chan os.Signal,
	ticks <-chan time.Time,
	log *slog.Logger,
	apply func(Config),
) {
	for {
		forced := false
		select {
		case <-ctx.Done():
			return
		case <-asked:
			forced = true
		case <-ticks:
		}
		// A pipe can be read only once.
		if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			continue
		}
		switch tried, err := f.reload(forced, apply); {
		case tried && err != nil:
			log.Error("Cannot reload the configuration; keeping the last good one", "err", err)
		case tried:
			log.Info("Reloaded the configuration", "file", f.path)
		}
	}
}

func (f *File) reload(forced bool, apply func(Config)) (tried bool, err error) {
	content, err := f.read()
	if !forced && bytes.Equal(content, f.content) && (content == nil) == (f.content == nil) {
		return false, nil
	}
	f.content = content
	var config Config
	if err == nil {
		config, err = Parse(bytes.NewReader(content))
		if err != nil {
			err = fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if err == nil {
		apply(config)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status.Up = err == nil
	if err == nil {
		f.status.LastSuccess = time.Now()
	}
	return true, err
}

func (f *File) read() ([]byte, error) {
	raw, err := os.Open(f.path)
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	defer raw.Close()
	// Parse refuses what is over its limit, of which UTF-16 takes twice the bytes.
	content, err := io.ReadAll(io.LimitReader(raw, 4*maxFileBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return content, nil
}
