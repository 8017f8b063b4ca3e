package versions

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"aromba/internal/layout"
)

func TestTrialsAndRollbacks(t *testing.T) {
	home := layout.Home(t.TempDir())
	install := func(version string) error {
		return errors.Join(Put(home, version, func(folder string) error { return os.WriteFile(folder+"/aromba", nil, 0o755) }), Switch(home, version))
	}
	fail := func(times int) (err error) {
		for range times {
			err = errors.Join(err, CountFailure(home))
		}
		return err
	}
	expect := func(err error, want string) {
		t.Helper()
		kept, _ := os.ReadDir(home.Releases())
		if got := fmt.Sprintf("%s after %q of %d, not %v", Current(home), Previous(home), len(kept), RolledBack(home)); err != nil || got != want {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	}
	expect(errors.Join(install("1"), fail(9)), `1 after "" of 1, not []`)
	expect(errors.Join(install("2"), fail(2), Pass(home, "2"), fail(9)), `2 after "1" of 2, not []`)
	expect(errors.Join(install("3"), install("3"), fail(2)), `3 after "2" of 2, not []`)
	expect(fail(9), `2 after "" of 2, not [3]`)
	if RollBack(home, Unwanted) == nil || install("../4") == nil || Switch(home, "5") == nil || Put(home, "6", func(string) error { return os.ErrClosed }) == nil {
		t.Error("what cannot be done was not refused")
	}
	expect(nil, `2 after "" of 2, not [3]`)
	expect(errors.Join(install("4"), RollBack(home, Unwanted)), `2 after "" of 2, not [3 4]`)
	// A crash came between the verdict and its rollback.
	expect(errors.Join(install("5"), mark(home, "5", Failed), fail(1)), `2 after "" of 2, not [3 4 5]`)
}
