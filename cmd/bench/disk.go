package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"aromba/internal/testbed"
)

func init() {
	benchmarks = append(benchmarks, together(biggestAgainstDu, benchmark{name: "disk/biggest", unit: "ms"})...)
}

// biggestAgainstDu measures 500,000 files whose inodes are in memory, as a user would type it.
func biggestAgainstDu(instance *testbed.Instance) ([]pair, error) {
	tree := filepath.Join(string(instance.Release), "tree")
	if err := errors.Join(writeTree(tree, 500_000, ".js"), instance.Up(), exec.Command("sync", "--file-system", tree).Run()); err != nil {
		return nil, err
	}
	times, err := race(5, func() (string, error) {
		var hoard struct{ Bytes int64 }
		err := askSkill(instance, "system", "biggest", fmt.Sprintf(`{"path": %q}`, tree), &hoard)
		return fmt.Sprint(hoard.Bytes), err
	}, func() (string, error) {
		printed, err := exec.Command("du", "-x", "--summarize", "--block-size=1", tree).Output()
		bytes, _, _ := strings.Cut(string(printed), "\t")
		return bytes, err
	})
	return []pair{times}, err
}

// writeTree puts a fifth of the files in one folder, as sessions are, and the rest in small nested
// ones, as packages are. One in fifty has content.
func writeTree(tree string, files int, ending string) error {
	for i := range files {
		folder := filepath.Join(tree, "sessions")
		if i >= files/5 {
			folder = filepath.Join(tree, fmt.Sprint("app", i/40_000), fmt.Sprint("package", i/400), fmt.Sprint("part", i/20))
		}
		if i%20 == 0 {
			if err := os.MkdirAll(folder, 0o755); err != nil {
				return err
			}
		}
		var content []byte
		if i%50 == 0 {
			content = make([]byte, i%20_000)
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("file", i, ending)), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
