package app

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
)

// Config is a configuration, with the file that it came from. Its zero value is that of no file.
type Config struct {
	config.Config
	file *config.File
}

// LoadConfig reads a configuration file.
func LoadConfig(path string) (Config, error) {
	file := config.NewFile(path)
	loaded, err := file.Load()
	return Config{Config: loaded, file: file}, err
}

// ExampleConfig is the configuration that goes with the example cluster.
func ExampleConfig() (Config, error) {
	parsed, err := config.Parse(strings.NewReader(demo.Config))
	return Config{Config: parsed}, err
}

// WatchConfig reloads the configuration file until ctx ends: on each signal, and at each interval
// if its content has changed. An interval of 0 leaves only the signals. With no file it returns at once.
func (c *Cluster) WatchConfig(ctx context.Context, signals <-chan os.Signal, interval time.Duration) {
	if file := c.options.Config.file; file != nil {
		file.Watch(ctx, signals, time.Tick(interval), c.options.Log, c.reload)
	}
}

func (c *Cluster) reload(configuration config.Config) {
	relist := c.state.SetConfig(configuration)
	c.warnOfPrices(func(message string) { c.options.Log.Warn(message) })
	if c.followers != nil {
		c.followers.reconcile(c.state.Kinds(), relist)
	}
}
