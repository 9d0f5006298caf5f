// Demo starts the lab, shows answers that came through the built plugin, and serves the preview.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/term"

	"queuescope/pkg/cli"
	"queuescope/pkg/settings"
	"queuescope/tests/host"
	"queuescope/tests/lab"
	"queuescope/tests/preview"
)

func main() {
	if err := demo(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func demo(ctx context.Context) error {
	fmt.Println("Starting Slurm and sshd on this machine, and submitting jobs...")
	l, err := preview.SetStage()
	if err != nil {
		return err
	}
	defer l.Stop()

	jsonData, secrets := l.Settings()
	if err := showAnswers(ctx, l.Plugin.NewSource(jsonData, secrets), l.Jobs); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) && os.Getenv("QUEUESCOPE_DEMO_STAY") == "" {
		return nil
	}

	// JSON is YAML too.
	file, err := json.Marshal(map[string]any{"apiVersion": 1, "datasources": []any{
		map[string]any{"name": "HPC", "type": settings.PluginID, "jsonData": jsonData, "secureJsonData": secrets},
	}})
	if err == nil {
		err = os.WriteFile(l.Path("datasource.yaml"), file, 0o600)
	}
	if err != nil {
		return err
	}
	server, err := l.Serve(preview.DefaultPage())
	if err != nil {
		return err
	}
	fmt.Printf("\nThe lab runs until you press Ctrl-C. In another terminal, try:\n\n  bin/queuescope query -config %s -by user -metric 'sum(cpus)'\n",
		l.Path("datasource.yaml"))
	fmt.Printf("\nOr edit a query and see the dashboards in your browser, on a preview page that is not Grafana:\n\n  %[1]s\n  %[1]s/d/queuescope-overview\n", server.URL)
	select {} // the lab stops itself and ends the program
}

func showAnswers(ctx context.Context, source host.Source, jobs lab.Workload) error {
	health, err := source.Health(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nSave & test: %s\n", health.Message)
	for _, example := range []struct{ title, query string }{
		{"What runs", `{"metrics": ["name", "user", "node_list", "cpus", "gpus", "memory", "time_left"], "filters": [{"key": "state", "values": ["RUNNING"]}]}`},
		{"Why the rest waits", `{"groupBy": ["reason"], "metrics": ["count", "sum(cpus)"], "filters": [{"key": "state", "values": ["PENDING"]}], "sort": "-count"}`},
		{"How three jobs ended", fmt.Sprintf(`{"jobIds": ["%s %s %s"], "metrics": ["name", "state", "exit_code", "elapsed"]}`, jobs["done"], jobs["broken"], jobs["withdrawn"])},
		{"What is free", `{"queryType": "nodes", "metrics": ["state", "cpus_idle", "gpus_idle", "gpu_type", "reason"]}`},
	} {
		frames, err := source.Query(ctx, example.query)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\n%s\n\n", example.title, example.query)
		if err := cli.WriteTable(os.Stdout, frames[0]); err != nil {
			return err
		}
	}
	return nil
}
