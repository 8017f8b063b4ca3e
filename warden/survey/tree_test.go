package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/warden/mounts"
)

// A tree stands for a machine.
type tree struct {
	t *testing.T
	Order
}

// newTree makes a small file for each word, or a folder if it ends in a slash.
func newTree(t *testing.T, paths string) *tree {
	m := &tree{t, Order{Top: testbed.Folder(t)}}
	for name := range strings.FieldsSeq(paths) {
		if strings.HasSuffix(name, "/") {
			testbed.Must(t, os.MkdirAll(m.path(name), 0o755))
		} else {
			m.write(name, "x")
		}
	}
	return m
}

func (m *tree) path(name string) string { return filepath.Join(m.Top, name) }

func (m *tree) write(name, content string) string { return testbed.Write(m.t, m.Top, name, content) }

func (m *tree) sized(name, header string, size int64) {
	testbed.Must(m.t, os.Truncate(m.write(name, header), size))
}

func (m *tree) survey() *survey {
	table, err := mounts.Table("self")
	testbed.Must(m.t, err)
	return newSurvey(m.Order, table)
}

func (m *tree) scan() Report { return m.survey().run(m.t.Context()) }

func (m *tree) paths(report Report) (paths []string) {
	for _, found := range report.Found {
		paths = append(paths, strings.TrimPrefix(found.Path, m.Top))
	}
	return paths
}

// finds checks that a scan finds these paths and no others.
func (m *tree) finds(paths string) Report {
	m.t.Helper()
	report := m.scan()
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(paths)), slices.Sorted(slices.Values(m.paths(report)))); diff != "" {
		m.t.Errorf("- should have been found, and + should not:\n%s%q", diff, report.Gaps)
	}
	return report
}

func reasons(report Report) (text string) {
	for _, reason := range report.Reasons {
		text += reason.Text + "\n"
	}
	return text
}
