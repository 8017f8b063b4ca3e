// Package corpus finds the public test files, which are kept outside the repository.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the place of name under $AROMBA_CORPUS. Without that folder the test is skipped,
// or in CI fails.
func Path(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("AROMBA_CORPUS")
	if folder == "" {
		Lacks(t, "AROMBA_CORPUS does not name the folder of public test files")
	}
	return filepath.Join(folder, name)
}

// Read returns the content of the file at Path(t, name).
func Read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Lacks ends a test that is missing a part: as a failure in CI, and otherwise as a skip.
func Lacks(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
