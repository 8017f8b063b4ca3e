package scheduler

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/alerts"
	"aromba/worker/store"
)

// A bed is a Worker's watching, on synctest's clock and a real database, with scripted skills and a scripted relay.
type bed struct {
	*testing.T
	*Scheduler
	path string
	zone *time.Location
	// skew is how far the wall clock has been set forward.
	skew   atomic.Int64
	frozen atomic.Bool
	stop   func()

	lock   sync.Mutex
	skills []wire.Skill
	// reports has what each watcher does, by its name. Any other finds all well.
	reports map[string]func() (wire.Effects, error)
	runs    map[string][]time.Time
	rests   int
	// A link that is deaf passes a post on, and loses its acknowledgement.
	linkDown, linkDeaf bool
	posts              []alerts.Message
	heardUpTo          int
}

func watching(name string, every time.Duration) wire.Watcher {
	return wire.Watcher{Name: name, Every: int(every.Seconds())}
}

func skill(name string, watchers ...wire.Watcher) wire.Skill {
	return wire.Skill{Name: name, ID: name, On: true, Ours: name == "system", Digest: "abc", Offer: wire.Offer{Watchers: watchers}}
}

// withBed has the watchers a to e of the system skill, each minute, and has let their first minutes pass.
func withBed(t *testing.T, test func(b *bed)) { withBedIn(t, inMemory(t), 1, test) }

func inMemory(t *testing.T) string {
	// A sync for each simulated minute would be most of the time.
	folder, err := os.MkdirTemp("/dev/shm", "aromba-")
	testbed.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

func withBedIn(t *testing.T, folder string, salt int, test func(b *bed)) {
	database, err := store.Open(folder + "/state.db")
	testbed.Must(t, err)
	database.Keep(store.Counters, "salt", salt)
	testbed.Must(t, database.Close())
	synctest.Test(t, func(t *testing.T) {
		b := &bed{T: t, path: folder + "/state.db", zone: time.UTC, runs: map[string][]time.Time{}, reports: map[string]func() (wire.Effects, error){}}
		b.skills = []wire.Skill{skill("system")}
		for _, name := range strings.Fields("a b c d e") {
			b.skills[0].Offer.Watchers = append(b.skills[0].Offer.Watchers, watching(name, time.Minute))
		}
		b.start()
		defer func() { b.stop() }()
		b.pass(2 * time.Minute)
		test(b)
	})
}

func (b *bed) wall() time.Time { return time.Now().Add(time.Duration(b.skew.Load())).In(b.zone) }

func (b *bed) start() {
	database, err := store.Open(b.path)
	testbed.Must(b.T, err)
	life, end := context.WithCancel(context.Background())
	b.Scheduler, err = Open(life, b, database, b.wall)
	testbed.Must(b.T, err)
	b.Desk.Pair("chat")
	var running sync.WaitGroup
	running.Go(b.Scheduler.Run)
	running.Go(func() { b.relay(life) })
	b.stop = func() {
		end()
		running.Wait()
		testbed.Must(b.T, database.Close())
	}
}

// restart starts from the files as they were before the stop, as after a crash.
func (b *bed) restart(downtime time.Duration) {
	synctest.Wait()
	files := map[string][]byte{}
	for _, path := range []string{b.path, b.path + "-wal"} {
		files[path], _ = os.ReadFile(path)
	}
	b.stop()
	for path, content := range files {
		testbed.Must(b.T, os.WriteFile(path, content, 0o600))
	}
	time.Sleep(downtime)
	b.start()
}

// relay knows a repeat only if it is of the last post, as the real one does.
func (b *bed) relay(ctx context.Context) {
	for {
		message, err := b.Desk.Next(ctx)
		if err != nil {
			return
		}
		b.lock.Lock()
		if !b.linkDown && (len(b.posts) == 0 || b.posts[len(b.posts)-1].ID != message.ID) {
			b.posts = append(b.posts, message)
		}
		lost := b.linkDown || b.linkDeaf
		if b.lock.Unlock(); !lost {
			b.Desk.Posted(message.ID)
			continue
		}
		select {
		case <-time.After(30 * time.Second):
		case <-ctx.Done():
		}
	}
}

func (b *bed) Skills(context.Context) ([]wire.Skill, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return slices.Clone(b.skills), nil
}

func (b *bed) Watch(_ context.Context, _, watcher string, _ []string) (wire.Effects, error) {
	b.lock.Lock()
	b.runs[watcher] = append(b.runs[watcher], time.Now())
	report := b.reports[watcher]
	if b.lock.Unlock(); report == nil {
		return wire.Effects{}, nil
	}
	return report()
}

func (b *bed) Halted(context.Context) error {
	return map[bool]error{true: wire.Refused}[b.frozen.Load()]
}

func (b *bed) Rest(string) { b.change(func() { b.rests++ }) }

func (b *bed) change(edit func()) {
	b.lock.Lock()
	defer b.lock.Unlock()
	edit()
}

func (b *bed) install(skills ...wire.Skill) {
	b.change(func() { b.skills = skills })
	b.Changed()
	synctest.Wait()
}

func (b *bed) script(watcher string, report func() (wire.Effects, error)) {
	b.change(func() { b.reports[watcher] = report })
}

// report has a watcher repeat some alerts from now on.
func (b *bed) report(watcher string, alerts ...wire.Alert) {
	b.script(watcher, func() (wire.Effects, error) { return wire.Effects{Alerts: alerts}, nil })
}

func (b *bed) pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

// ran returns when a watcher has run since this was last asked.
func (b *bed) ran(watcher string) (runs []time.Time) {
	b.change(func() { runs, b.runs[watcher] = b.runs[watcher], nil })
	return runs
}

// heard returns the messages that have rung since it was last called, and the edits.
func (b *bed) heard() (rings, edits []string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	for ; b.heardUpTo < len(b.posts); b.heardUpTo++ {
		post := b.posts[b.heardUpTo]
		first := slices.IndexFunc(b.posts, func(earlier alerts.Message) bool { return earlier.Key == post.Key })
		if post.Key != "" && b.posts[first].ID != post.ID {
			edits = append(edits, post.Text)
		} else {
			rings = append(rings, post.Text)
		}
	}
	return rings, edits
}

// rings lets time pass, and wants a message for each of the words in it, and no other. It returns the edits.
func (b *bed) rings(length time.Duration, words ...string) (edits []string) {
	b.Helper()
	b.pass(length)
	rings, edits := b.heard()
	if len(rings) != len(words) {
		b.Fatalf("at %s, want messages with %q; got %q", b.wall().Format(time.DateTime), words, rings)
	}
	for i := range words {
		testbed.Has(b.T, rings[i], words[i])
	}
	return edits
}

func (b *bed) is(got, want any) {
	b.Helper()
	if got != want {
		b.Errorf("got %v, want %v", got, want)
	}
}

func (b *bed) digest() wire.AlertDigest {
	digest, err := b.Digest(b.Context(), time.Time{})
	testbed.Must(b.T, err)
	return digest
}
