package door

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"aromba/internal/wire"
)

// A limit allows so many wrong tries at once, and then one every so often.
type limit struct {
	kind   string
	atOnce int
	every  time.Duration
}

var (
	// One address cannot use up an account's tries.
	perAddress = limit{"address", 5, 2 * time.Minute}
	perAccount = limit{"account", 10, time.Minute}
	// allStrangers bounds the time spent hashing, and the size of the table.
	allStrangers = limit{"strangers", 30, time.Second}

	// An owner who comes in one of these ways is not held up by strangers' tries.
	perKnownBrowsers = limit{"known browsers", 5, time.Minute}
	perTunnel        = limit{"tunnel", 5, time.Minute}
	perLoggedIn      = limit{"logged in", 5, time.Minute}

	// missesNoted keeps strangers from crowding the changes out of the history.
	missesNoted = limit{"noted", 3, time.Hour}
)

// An allowance is one limit's, for one address or account.
type allowance struct {
	limit
	whose string
}

// limits has, for each allowance in use, when it is whole again.
type limits struct {
	mutex sync.Mutex
	whole map[allowance]time.Time
}

// take counts a try against all of the allowances, or against none and returns the wait. It is counted
// before it is judged, so that tries made together cannot pass a limit.
func (l *limits) take(allowances ...allowance) (wait time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now := time.Now()
	for _, each := range allowances {
		if whole, used := l.whole[each]; used {
			wait = max(wait, whole.Sub(now)-time.Duration(each.atOnce-1)*each.every)
		}
	}
	if wait > 0 {
		return wait
	}
	maps.DeleteFunc(l.whole, func(_ allowance, whole time.Time) bool { return !whole.After(now) })
	if l.whole == nil {
		l.whole = map[allowance]time.Time{}
	}
	for _, each := range allowances {
		whole, used := l.whole[each]
		if !used {
			whole = now
		}
		l.whole[each] = whole.Add(each.every)
	}
	return 0
}

// giveBack is for a try that was right.
func (l *limits) giveBack(allowances ...allowance) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, each := range allowances {
		if whole, used := l.whole[each]; used {
			l.whole[each] = whole.Add(-each.every)
		}
	}
}

// tooMany is how long until the next try.
type tooMany time.Duration

func (t tooMany) seconds() int { return int(time.Duration(t).Seconds()) + 1 }

func (t tooMany) Error() string {
	return fmt.Sprintf("there were too many wrong tries; try again in %d s", t.seconds())
}

// try makes an attempt if the allowances have room, and counts it unless it succeeds.
func (d *Door) try(allowances []allowance, attempt func() error) error {
	if wait := d.tries.take(allowances...); wait > 0 {
		return tooMany(wait)
	}
	err := attempt()
	if err == nil || errors.Is(err, wire.Invalid) {
		d.tries.giveBack(allowances...)
	}
	return err
}
