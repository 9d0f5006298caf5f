//go:build mage

// Queuescope's build. Run a target with "go tool mage TARGET".
package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/build"
	"github.com/magefile/mage/mg"
	"github.com/magefile/mage/sh"
)

const golangciLint = "v2.15.0"

func init() {
	_ = build.SetBeforeBuildCallback(func(config build.Config) (build.Config, error) {
		config.PluginJSONPath = "."
		return config, nil
	})
	// With the settings of the SDK's build, everything shares one compilation of the dependencies.
	_ = os.Setenv("GOFLAGS", strings.TrimSpace(os.Getenv("GOFLAGS")+" -tags=arrow_json_stdlib"))
	_ = os.Setenv("CGO_ENABLED", "0")
}

// Build puts the plugin for this machine in dist/, and the command line in bin/.
func Build() error {
	if err := (build.Build{}).Custom(runtime.GOOS, runtime.GOARCH); err != nil {
		return err
	}
	if err := sh.RunV("go", "build", "-ldflags=-s -w", "-o", "bin/", "./pkg/cmd/queuescope"); err != nil {
		return err
	}
	return describePlugin()
}

// describePlugin adds what Grafana reads beside the binaries.
func describePlugin() error {
	var project struct{ Version string }
	text, err := os.ReadFile("package.json")
	if err == nil {
		err = json.Unmarshal(text, &project)
	}
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("%VERSION%", project.Version, "%TODAY%", time.Now().UTC().Format(time.DateOnly))
	for from, to := range map[string]string{"plugin.json": "plugin.json", "LICENSE": "LICENSE", "src/img/logo.svg": "img/logo.svg"} {
		text, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		to = filepath.Join("dist", to)
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(to, []byte(fill.Replace(string(text))), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Test runs every test: the packages' own under the race detector, then the built programs against the lab.
func Test() error {
	if err := sh.RunWithV(map[string]string{"CGO_ENABLED": "1"}, "go", "test", "-race", "./pkg/..."); err != nil {
		return err
	}
	mg.Deps(Build)
	return attend("go", "test", "-count=1", "-p=1", "./tests/...")
}

// Demo starts the lab, and shows answers that came through the plugin.
func Demo() error {
	mg.Deps(Build)
	return runTool("demo")
}

// Bench measures the plugin against the scheduler's own commands.
func Bench() error {
	mg.Deps(Build)
	return runTool("bench")
}

// Docs writes the reference pages that follow from the code.
func Docs() error { return sh.RunV("go", "test", "./tests/docs", "-update") }

// Lint runs golangci-lint, which it installs in .tools/ the first time.
func Lint() error {
	folder, err := filepath.Abs(filepath.Join(".tools", "golangci-lint-"+golangciLint))
	if err != nil {
		return err
	}
	program := filepath.Join(folder, "golangci-lint")
	if _, err := os.Stat(program); err != nil {
		err := sh.RunWithV(map[string]string{"GOBIN": folder}, "go", "install", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@"+golangciLint)
		if err != nil {
			return err
		}
	}
	return sh.RunV(program, "run")
}

func runTool(name string) error {
	program := filepath.Join(".tools", name)
	if err := sh.RunV("go", "build", "-o", program, "./tests/"+name); err != nil {
		return err
	}
	return attend(program)
}

// attend runs a program that has a lab to stop. Ctrl-C reaches the program by
// itself, so mage is kept from leaving before the program has.
func attend(program string, args ...string) error {
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
