// Package shown finds the commands and files that Aromba shows to a person: in its manual, in its
// messages, and in each command's help. Tests then hold them against the programs.
package shown

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// A Sample is a block of code or, with no Language, a mention within a sentence.
type Sample struct {
	Where, Language, Text string
	// Use is what follows a block's language, such as "file=main.go".
	Use string
}

// Page returns the file that a sample is in.
func (s Sample) Page() string {
	page, _, _ := strings.Cut(s.Where, ":")
	return page
}

var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*) ?(.*?)\n(.*?)^ *```$|`([^`]+)`")
	quoted = regexp.MustCompile(`\\?"(aromba(?:-\w+)? [^"\\\n';*]+)\\?"`)
)

// Manual returns every sample in README.md, SECURITY.md and docs.
func Manual(t testing.TB) (samples []Sample) {
	pages, err := fs.Glob(os.DirFS(testbed.Repository()), "docs/*.md")
	testbed.Must(t, err)
	for _, page := range append(pages, "README.md", "SECURITY.md") {
		find(t, page, fenced, func(where string, parts []string) {
			if mention := parts[4]; mention != "" {
				samples = append(samples, Sample{Where: where, Text: strings.Join(strings.Fields(strings.ReplaceAll(mention, `\|`, "|")), " ")})
			} else if parts[1] == "" {
				samples = append(samples, Sample{Where: where, Language: "text", Text: parts[3]})
			} else {
				samples = append(samples, Sample{where, parts[1], parts[3], parts[2]})
			}
		})
	}
	return samples
}

// messages returns the commands that the programs quote, as in `run "aromba resume"`.
func messages(t testing.TB) (samples []Sample) {
	testbed.Must(t, fs.WalkDir(os.DirFS(testbed.Repository()), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "testbed/") || strings.HasSuffix(path, ".html") {
			find(t, path, quoted, func(where string, parts []string) { samples = append(samples, Sample{Where: where, Text: parts[1]}) })
		}
		return err
	}))
	return samples
}

func find(t testing.TB, path string, pattern *regexp.Regexp, found func(where string, parts []string)) {
	content, err := os.ReadFile(filepath.Join(testbed.Repository(), path))
	testbed.Must(t, err)
	text := string(content)
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		parts := make([]string, len(at)/2)
		for i := range parts {
			parts[i] = text[max(0, at[2*i]):max(0, at[2*i+1])]
		}
		found(fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[0]], "\n")), parts)
	}
}
