// Bench measures the built plugin against the scheduler's own commands. Every
// figure is a ratio of medians from one run.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"queuescope/tests/host"
)

func main() {
	if err := bench(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func bench(ctx context.Context) error {
	plugin, err := host.Start()
	if err != nil {
		return err
	}
	defer plugin.Stop()
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	only := strings.Split(os.Getenv("BENCH"), ",")
	for _, b := range benchmarks {
		if only[0] == "" || slices.Contains(only, b.name) {
			if err := b.run(ctx, plugin); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
		}
	}
	return nil
}

// benchmarks all run, unless the variable BENCH names some of them.
var benchmarks = []struct {
	name string
	run  func(context.Context, *host.Plugin) error
}{
	{"queue", benchQueue}, {"accounting", benchAccounting}, {"index", benchIndex}, {"pbs", benchPBS},
}
