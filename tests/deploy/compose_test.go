package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const pinned = `^[a-z]+(/[a-z]+)?:v?\d+\.\d+(\.\d+|-slim)`

func TestComposeFile(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []string{"setup", "cluster", "grafana", "exporter", "prometheus", "alertmanager"},
		slices.Collect(maps.Keys(newProject(t, "").Services)))

	p := newProject(t, "", "--profile=stores")
	assert.Len(t, p.Services, 10)
	for name, s := range p.Services {
		if s.Build.Target == "" {
			assert.Regexp(t, pinned, s.Image)
		} else {
			assert.Contains(t, read(t, s.Build.Context, s.Build.Dockerfile), " AS "+s.Build.Target+"\n")
		}
		for _, port := range s.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, mount := range s.Volumes {
			if mount.Type == "bind" {
				_, err := os.Stat(mount.Source)
				assert.NoError(t, err, name)
			}
		}
	}
	grafana := p.Services["grafana"].Environment
	assert.Equal(t, "false", grafana["GF_ANALYTICS_REPORTING_ENABLED"])
	assert.FileExists(t, p.localize("grafana", grafana["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]))
	assert.Equal(t, "true", p.Services["influxdb"].Environment["INFLUXDB_REPORTING_DISABLED"])

	example := regexp.MustCompile(`(?m)^#(\w+=)`).ReplaceAllString(read(t, root, ".env.example"), "$1")
	assert.Equal(t, new(0), newProject(t, example).Services["cluster"].Scale)
	must(try(root, "git", "check-ignore", ".env"))(t)
}

// TestImages runs the Dockerfile's build on what .dockerignore lets through.
func TestImages(t *testing.T) {
	t.Parallel()
	dockerfile := read(t, root, "provisioning/compose/Dockerfile")
	var stages []string
	for _, from := range regexp.MustCompile(`(?m)^FROM (\S+) AS (\S+)`).FindAllStringSubmatch(dockerfile, -1) {
		if !slices.Contains(stages, from[1]) {
			assert.Regexp(t, pinned, from[1])
		}
		stages = append(stages, from[2])
	}

	context := folder(t)
	for _, kept := range regexp.MustCompile(`(?m)^!(.+)`).FindAllStringSubmatch(read(t, root, ".dockerignore"), -1) {
		must(try(root, "cp", "-r", "--parents", kept[1], context))(t)
	}
	// TestCloneAndZip installs the packages. Here the checkout's stand in for them.
	require.NoError(t, os.Symlink(filepath.Join(root, "node_modules"), filepath.Join(context, "node_modules")))
	build := regexp.MustCompile(`(?m)^RUN (?:--mount\S+ )+(.+)`).FindStringSubmatch(strings.ReplaceAll(dockerfile, "\\\n", ""))
	require.NotNil(t, build)
	must(try(context, "sh", "-c", build[1]))(t)
	copied := regexp.MustCompile(` /src/(\S+)`).FindAllStringSubmatch(dockerfile, -1)
	require.NotEmpty(t, copied)
	for _, path := range copied {
		must(os.Stat(filepath.Join(context, path[1])))(t)
	}
}
