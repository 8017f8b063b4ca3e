package door

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/wire"
)

func TestEdgesAFloodFromEverywhereIsBoundedAndPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries limits
		stranger := func(i int) []allowance {
			return []allowance{{perAddress, fmt.Sprint(i)}, {perAccount, fmt.Sprint(i)}, {allStrangers, ""}}
		}
		judged := 0
		for i := range 60_000 {
			if time.Sleep(10 * time.Millisecond); tries.take(stranger(i)...) == 0 {
				judged++
			}
		}
		if judged > 630 || len(tries.whole) > 300 {
			t.Errorf("in ten minutes %d tries were judged, and %d allowances are kept", judged, len(tries.whole))
		}
		time.Sleep(time.Second)
		for range 100 {
			if wait := tries.take(stranger(-1)...); wait > 0 {
				t.Fatalf("right tries must wait %s", wait)
			}
			tries.giveBack(stranger(-1)...)
		}
	})
}

func TestOneAddressCannotShutAnAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries limits
		for range 3600 {
			time.Sleep(time.Second)
			tries.take(allowance{perAddress, "stranger"}, allowance{perAccount, "ada"})
			if wait := tries.take(allowance{perAccount, "ada"}); wait > 0 {
				t.Fatalf("the owner must wait %s", wait)
			}
			tries.giveBack(allowance{perAccount, "ada"})
		}
	})
}

func TestNoStrangerBringsOnTheWardensLockout(t *testing.T) {
	atOnce, inAnHour := 0, time.Duration(0)
	for _, way := range []limit{perAccount, perKnownBrowsers, perTunnel, perLoggedIn} {
		atOnce, inAnHour = atOnce+way.atOnce, inAnHour+time.Hour/way.every
	}
	if atOnce >= wire.MissesAtOnce || inAnHour > time.Hour/wire.MissEvery {
		t.Errorf("the door passes on %d misses at once, and then %d in an hour", atOnce, inAnHour)
	}
}

func TestEdgesSessionsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all sessions
		ada := wire.User{Name: "ada"}
		idle, busy := all.begin(ada), all.begin(ada)
		for hour := 1; hour <= 25; hour++ {
			if time.Sleep(time.Hour); (all.find(busy) != nil) != (hour <= 24) || hour > 2 && all.find(idle) != nil {
				t.Fatalf("after %d hours, the wrong sessions are left", hour)
			}
		}
		other := all.begin(wire.User{Name: "bob"})
		for range 100 {
			time.Sleep(time.Second)
			all.begin(ada)
		}
		if len(all.all) != mostSessions+1 || all.find(other) == nil {
			t.Errorf("%d sessions are kept", len(all.all))
		}
	})
}

func TestTheHistoryIsBoundedAndSurvivesACutLine(t *testing.T) {
	kept := history{path: filepath.Join(t.TempDir(), "history")}
	os.WriteFile(kept.path, []byte(`{"who":"cut sho`), 0o600)
	if kept.add(Change{Who: "first"}, nil); len(kept.last(9)) != 1 {
		t.Errorf("after a cut line there is %v", kept.last(9))
	}
	for i := range 3000 {
		kept.add(Change{Who: fmt.Sprint(i), Subject: strings.Repeat("a", 1000)}, errors.New(strings.Repeat("b", 1000)))
	}
	changes := kept.last(3000)
	if len(changes) < 800 || len(changes) > 2000 || changes[0].Who != "2999" || changes[len(changes)-1].Who != fmt.Sprint(3000-len(changes)) {
		t.Errorf("%d changes are kept, from %s to %s", len(changes), changes[len(changes)-1].Who, changes[0].Who)
	}
}

func TestEdgesOfWrongTries(t *testing.T) {
	for way, want := range map[limit]string{perAddress: "5 2m0s", perAccount: "10 1m0s", allStrangers: "30 1s", perKnownBrowsers: "5 1m0s", perTunnel: "5 1m0s"} {
		synctest.Test(t, func(t *testing.T) {
			var tries limits
			judged := 0
			for judged < 100 && tries.take(allowance{limit: way}) == 0 {
				judged++
			}
			wait := tries.take(allowance{limit: way})
			if time.Sleep(wait); fmt.Sprint(judged, " ", wait) != want || tries.take(allowance{limit: way}) != 0 || tries.take(allowance{limit: way}) != wait {
				t.Errorf("%s: %d are judged at once, and the next after %s", way.kind, judged, wait)
			}
		})
	}
}
