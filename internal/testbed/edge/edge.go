// Package edge tries limits. The names of such tests begin with TestEdges, and "make test-limits" runs
// them under caps on memory and processor time.
package edge

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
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

// Redirects answers "/N" with N redirects, and then with a word.
func Redirects(w http.ResponseWriter, r *http.Request) {
	if left, _ := strconv.Atoi(r.URL.Path[1:]); left > 0 {
		http.Redirect(w, r, fmt.Sprint("/", left-1), http.StatusFound)
	} else {
		fmt.Fprint(w, "arrived")
	}
}

// Says is the refusal in a text, if that has the words.
func Says(text, words string) error {
	if strings.Contains(text, words) {
		return errors.New(text)
	}
	return nil
}

// Times does something so often, or until it fails.
func Times(count int, do func() error) (err error) {
	for i := 0; i < count && err == nil; i++ {
		err = do()
	}
	return err
}

// Lowered tries a limit that no test can wait for at a lower figure.
func Lowered(limit *time.Duration, to time.Duration, try func()) {
	defer func(usual time.Duration) { *limit = usual }(*limit)
	*limit = to
	try()
}
