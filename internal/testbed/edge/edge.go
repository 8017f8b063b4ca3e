// Package edge tries limits. Its tests are named TestEdges, in edges_test.go, and "make test-limits" runs
// them under caps on memory and processor time.
package edge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// Try wants an input of the given size taken, and the next larger one refused in the given words.
func Try(t testing.TB, most int, words string, try func(size int) error) {
	t.Helper()
	if err := try(most); err != nil {
		t.Errorf("%d is refused: %.300v", most, err)
	}
	if err := try(most + 1); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%d gives %.300v, not %q", most+1, err, words)
	}
}

// Cut is the refusal of a limit that leaves something out instead. Its words are "cut".
func Cut(isCut bool, err error) error {
	if err == nil && isCut {
		return errors.New("cut")
	}
	return err
}

// Of keeps the error of two results.
func Of(_ any, err error) error { return err }

// Letters returns so many.
func Letters(count int) string { return strings.Repeat("a", count) }

// Each joins so many items, with its number in place of each one's "#".
func Each(count int, item, between string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, between)
}
