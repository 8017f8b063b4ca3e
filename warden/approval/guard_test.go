package approval

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed/corpus"
)

var noon = time.Date(2027, 1, 2, 12, 0, 10, 0, time.UTC)

func oathtool(t *testing.T, key string, at time.Time) string {
	t.Helper()
	if _, err := exec.LookPath("oathtool"); err != nil {
		corpus.Lacks(t, "oathtool is not installed")
	}
	code, err := exec.Command("oathtool", "--totp", "--base32", "--now", fmt.Sprint("@", at.Unix()), key).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(code))
}

const key = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"

func TestCodesAgreeWithOathtoolOneStepEitherSide(t *testing.T) {
	for offset := -3; offset <= 3; offset++ {
		code := oathtool(t, key, noon.Add(time.Duration(offset)*30*time.Second))
		if _, right := (Guard{CodeKey: key}).Try(code, noon); right != (offset >= -1 && offset <= 1) {
			t.Errorf("the code of %+d steps away: right is %v", offset, right)
		}
	}
}

func TestACodeIsSpentOnceUsed(t *testing.T) {
	guard, right := Guard{CodeKey: key}.WithPIN("123456").Try(oathtool(t, key, noon), noon)
	if !right {
		t.Fatal("six digits that are not the PIN must be tried as a code")
	}
	for offset, want := range map[time.Duration]bool{-30 * time.Second: false, 0: false, 30 * time.Second: true} {
		if _, right := guard.Try(oathtool(t, key, noon.Add(offset)), noon); right != want {
			t.Errorf("after a use, the code of %s away: right is %v", offset, right)
		}
	}
	if after, right := guard.Try("123456", noon); !right || after.SpentStep != guard.SpentStep {
		t.Error("the PIN must work, and spend no code")
	}
}

func TestOnlyThePINItselfIsRight(t *testing.T) {
	guard := Guard{}.WithPIN("0123")
	for _, digits := range []string{"123", "01230", "0124", ""} {
		if _, right := guard.Try(digits, noon); right {
			t.Errorf("%q passed for the PIN", digits)
		}
	}
	// With no key, the code of the empty key must not do.
	if _, right := (Guard{}).Try(oathtool(t, "", noon), noon); right {
		t.Error("a guard with nothing set accepted a code")
	}
	if other := (Guard{}).WithPIN("0123"); string(other.PINHash) == string(guard.PINHash) {
		t.Error("the hash has no salt")
	}
}

func TestWaitsDoubleUpToAnHour(t *testing.T) {
	guard := Guard{}.WithPIN("1234")
	var waits []string
	for range 12 {
		guard = guard.WithMiss(noon)
		waits = append(waits, guard.Wait(noon).String())
	}
	if got, want := strings.Join(waits, " "), "0s 0s 0s 30s 1m0s 2m0s 4m0s 8m0s 16m0s 32m0s 1h0m0s 1h0m0s"; got != want {
		t.Errorf("the waits are %s, want %s", got, want)
	}
	guard.Misses = 1000
	for at, want := range map[time.Duration]time.Duration{0: time.Hour, 45 * time.Minute: 15 * time.Minute, 2 * time.Hour: 0, -1000 * time.Hour: time.Hour} {
		if got := guard.Wait(noon.Add(at)); got != want {
			t.Errorf("%s after the last miss the wait is %s, want %s", at, got, want)
		}
	}
	if guard, _ = guard.Try("1234", noon); guard.Wait(noon) != 0 {
		t.Error("a right PIN must end the lockout")
	}
}
