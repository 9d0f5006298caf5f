// Package docs checks the manual, and writes the pages that follow from the code.
package docs

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write the generated pages")

const root = "../.."

// current checks that a generated file, named from the project's root, holds text.
func current(t *testing.T, path, text string) {
	t.Helper()
	path = filepath.Join(root, path)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, string(committed), `run "go tool mage docs"`)
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	for _, page := range append(pages, root+"/README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, "in %s", page) && m[2] != "" {
				linked, _ := os.ReadFile(target)
				assert.Regexp(t, "(?im)^#+ "+strings.ReplaceAll(m[2], "-", `\W+`)+`\W*$`, string(linked), "%s in %s", m[0], page)
			}
		}
	}
}
