// Package warden is the part of Aromba that has power. It decides each request and acts on it.
//
// Start with requests.go, which lists all that it can be asked, and dispatch.go, which every
// request passes through. The other files hold the handlers of one subject each, and the
// subpackages the means: the policy, files, programs, the journal, the network gate.
package warden

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/resident"
	"aromba/internal/watchdog"
	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/approval"
	"aromba/warden/chore"
	"aromba/warden/fetch"
	"aromba/warden/gate"
	"aromba/warden/hosting"
	"aromba/warden/journal"
	"aromba/warden/ladder"
	"aromba/warden/skills"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// restAfter is how long after a request the memory that it took is given back.
const restAfter = 5 * time.Second

// A Warden guards one instance.
type Warden struct {
	life     context.Context
	stop     context.CancelFunc
	home     layout.Home
	release  layout.Release
	users    accounts
	isolated bool
	// hasUnits is set if systemd starts the Worker and the relay, when the Warden asks.
	hasUnits bool
	since    time.Time

	journal *journal.Journal
	shelf   *skills.Shelf
	worker  *wire.Client
	outbox  outbox
	holders holders
	resting *time.Timer

	// pairing is held while the chat or its approvers change. It is taken before changing.
	pairing sync.Mutex
	chat    atomic.Pointer[chat]
	relay   localRelay
	// news tells briefWorker that the pairing, the skills or the time zone have changed.
	news           chan struct{}
	heartbeatFault atomic.Value

	dashboard keptDashboard
	// lockouts are by user, and go with changing.
	lockouts map[string]*lockout

	// shelving is held while the installed skills change. Meanwhile downloading has the hosts of an asset.
	shelving    sync.Mutex
	downloading atomic.Pointer[gate.Pass]

	desk      approval.Desk[act]
	proposals *rate.Limiter
	repeats   repeats
	surveyor  surveyor
	backstage backstage
	// working counts all that must end before the Warden does.
	working sync.WaitGroup
	turns   chore.Turns
	lull    lull
	updates updater
	runs    *undo.Store
	apps    *hosting.Host
	// Script tools take turns among themselves, so that neither they nor chores keep the other waiting.
	scripts chore.Turns
	fetches fetch.Pace

	// workerFell is set once the Worker has gone down while this Warden stayed up.
	workerFell atomic.Bool
	leash      leash
	// keysMustGo is set from a Cut until the model's keys have been removed.
	keysMustGo atomic.Bool

	tally  ladder.Tally
	pacing ladder.Pace
	// quietSince is when the ladder's quiet time was last counted. It goes with changing.
	quietSince time.Time
	// onceOpen has, for each host:port, when the Worker was last told that it may dial it.
	onceOpen sync.Map

	// checking is held while findings are reported or settled. It is taken before changing.
	checking    sync.Mutex
	lastCheck   atomic.Value
	decoysFault atomic.Value

	// changing is held from a change's checks until current shows it.
	changing sync.Mutex
	current  atomic.Pointer[standing]
}

// A Start says how the terminal has started the Warden.
type Start struct {
	// WhileHeld ends it when no command holds it.
	WhileHeld bool
	// Rearm takes back a Disarm.
	Rearm bool
	// AsUnit is how systemd starts an install's.
	AsUnit bool
	// Publisher is zero in a build that has none.
	Publisher release.Settings
}

// Run guards the instance in home, and keeps its Worker running, until ctx ends. It calls ready once both answer.
func Run(ctx context.Context, home layout.Home, release layout.Release, start Start, ready func()) error {
	users, lock, err := claimHome(home)
	if err != nil {
		return err
	}
	defer lock.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := &Warden{life: ctx, stop: stop, quietSince: time.Now(), home: home, release: release, users: users, isolated: cage.CanIsolate(release.Shim()), since: time.Now(),
		shelf: skills.NewShelf(release.Skills(), home.Skills(), home.Assets()), worker: wire.NewClient(home.WorkerForRoot()), outbox: newOutbox(), news: make(chan struct{}, 1),
		proposals: rate.NewLimiter(1, proposalBurst), lockouts: map[string]*lockout{}, resting: time.AfterFunc(restAfter, resident.Shrink)}
	// Where there are no namespaces, the units could not start.
	w.hasUnits = start.AsUnit && w.isolated
	context.AfterFunc(ctx, func() { watchdog.Linger(actions.Underway) })
	w.desk.Ended = func(id, fate string) { w.chat.Load().Close(id, fate) }
	if start.WhileHeld {
		w.holders.unheld = time.AfterFunc(firstHold, stop)
	}
	if err := w.load(); err != nil {
		return err
	}
	defer w.journal.Close()

	defer w.saveUnsent()
	defer w.working.Wait()
	defer stop()
	w.meetPublisher(start.Publisher)
	if err := w.arm(start.Rearm); err != nil {
		return err
	}
	if now := w.current.Load().state.Ladder; now.Step > wire.Calm {
		// The last Warden may have gone down before it could speak.
		w.keysMustGo.Store(now.Step >= cut)
		if now.Told != now.Step {
			w.tellOfStep(now, nil)
		}
	}
	if err := w.guardData(); err != nil {
		return err
	}
	awaitLookout := w.watchDecoys(ctx)
	w.ownCall(ctx).markFences()
	w.working.Go(w.recoverApps())
	for _, socket := range users.doors(home) {
		listener, err := wire.Listen(socket.path, socket.user.gid)
		if err != nil {
			return err
		}
		defer os.Remove(socket.path)
		from := &entrance{caller: socket.caller, limiter: rate.NewLimiter(requestRate, requestBurst)}
		door := wire.Door{Listener: listener, UID: socket.user.uid,
			Serve:      func(conn wire.Conn) { w.serve(ctx, from, conn) },
			TurnedAway: func(why error) { w.turnAway(from, why) }}
		w.working.Go(func() { door.Open(ctx) })
	}
	// From here on, all that the Warden does unasked.
	w.working.Go(func() { w.keepLadder(ctx) })
	w.working.Go(func() { w.expireRuns(ctx) })
	w.working.Go(func() { w.keepMarks(ctx) })
	w.working.Go(func() { w.settleRelay(0) })
	w.working.Go(func() { w.byTheClock(ctx, "the receipt", (*call).keepReceipts) })
	w.working.Go(func() { w.byTheClock(ctx, "the weekly scan", (*call).surveyIfDue) })
	if !start.WhileHeld { // whoever only tries Aromba has not asked for their machine to be cleaned
		w.working.Go(func() { w.byTheClock(ctx, "the timetable", keepTimetable()) })
	}
	err = w.keepWorker(ctx, func() {
		awaitLookout()
		w.working.Go(w.resumeDashboard)
		w.followPublisher(ctx)
		watchdog.Ready(func() {
			watchdog.Pass(&w.changing)
			w.journal.Probe()
		})
		ready()
		w.working.Go(func() { w.beginFirstSurvey(ctx) })
		w.working.Go(func() { w.keepIntegrity(ctx) })
	})
	if ending := w.updates.ending.Load(); ending != nil {
		return *ending
	}
	return err
}

func (w *Warden) load() error {
	saved, err := state.Load(w.home.WardenState())
	if err != nil {
		return err
	}
	if !saved.Decoys.Planted {
		saved, _ = withNewDecoys(w.home, saved) // the status tells of their lack, and the next start tries again
	}
	hosts, err := gate.Load(w.home.NetworkFile())
	if err != nil {
		return err
	}
	if err := w.openApps(); err != nil {
		return err
	}
	calm, alarm := context.WithCancel(w.life)
	w.current.Store(standing{hosts: hosts, appSecrets: w.apps.Hidden(), calm: calm, alarm: alarm}.with(saved))
	w.shelf.Sweep(saved.Skills)
	if w.journal, err = journal.Open(w.home.Journal(), w.home.JournalAnchor(), w.users.worker.gid); err != nil {
		return err
	}
	w.noteDowntime()
	if err := w.recordOwn("start", wire.Version, nil); err != nil {
		return err
	}
	w.balanceReserve()
	var interrupted []undo.Run
	if w.runs, interrupted, err = undo.Open(w.home.Undo()); err != nil {
		return err
	}
	w.runs.Keeping = func() bool { return w.current.Load().state.Prod.On }
	w.openChat()
	w.tellOfRuns(interrupted)
	return nil
}
