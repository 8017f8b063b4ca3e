// Package relay holds a Telegram bot's token, and carries messages between its chats and the
// servers that they are paired with. Package link says what a server sees of it.
//
// One goroutine, the loop, owns all state. The poller, the links and the timers hand it functions.
// It runs those that wait, saves what they changed in one transaction, and only then lets out
// their effects: frames, calls to Telegram, and the confirming of updates. So nobody is told of
// anything that a crash could take back, and a crowd shares one wait for the disk.
package relay

import (
	"cmp"
	"context"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// keep is how long a message may wait, in either direction.
	keep = 24 * time.Hour
	// lastChance is how long a relay runs before it drops one. Its clock may have been set while it was down.
	lastChance = 10 * time.Minute
	sweepEvery = time.Minute
	restAfter  = 5 * time.Second
	// lastCalls is how long a relay that stops waits for Telegram's answers, so as to repeat nothing.
	lastCalls = 2 * time.Second
)

// Options say where a relay keeps its files, and whom it serves.
type Options struct {
	Database, BotFile string
	// Local is for a relay on its one server's machine. It cannot outlive that server to report it,
	// and each pairing replaces the one before.
	Local bool
	// KeyFile holds the hash of the key that enrolling needs. With none, anyone may enrol.
	KeyFile string
	// Pace keeps to Telegram's rates even if the Bot API is at another address.
	Pace bool
	// Rest, if set, is called when a spell of work is over.
	Rest func()
	// HTTP reaches the Bot API, and Log hears of trouble. Either may be nil.
	HTTP *http.Client
	Log  *log.Logger
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, log.Default())
	return o
}

// A Relay serves one bot.
type Relay struct {
	options Options
	work    chan func()
	// life ends when the loop has, and running counts the goroutines that end with it.
	life       context.Context
	end        context.CancelFunc
	running    sync.WaitGroup
	settingBot sync.Mutex

	// The rest is the loop's own.
	store    *store
	effects  []func()
	progress *progress
	bot      *bot
	trouble  string
	chats    map[int64]*chat
	servers  map[int64]*server
	sides    map[hash]*side
	codes    map[hash]*server
	fetching int // voice notes
	outbox
	enrolling, refusing  *rate.Limiter
	sweeping, resting    alarm
	stirred, stopping    bool
	started, codeExpired time.Time
}

// Open reads what the relay has kept. Run must follow.
func Open(options Options) (*Relay, error) {
	options = options.withDefaults()
	r := &Relay{
		options: options, started: time.Now(), work: make(chan func(), 256),
		chats: map[int64]*chat{}, servers: map[int64]*server{}, sides: map[hash]*side{}, codes: map[hash]*server{},
		outbox:    outbox{overall: rate.NewLimiter(overallRate, overallBurst)},
		enrolling: rate.NewLimiter(1000, 1000), refusing: rate.NewLimiter(rate.Every(10*time.Second), 5),
	}
	if options.KeyFile == "" {
		r.enrolling = rate.NewLimiter(1, 60)
	}
	r.life, r.end = context.WithCancel(context.Background())
	saved, err := readBot(options)
	if err != nil {
		return nil, err
	}
	if r.store, err = openStore(options.Database); err != nil {
		return nil, err
	}
	if err := r.load(); err != nil {
		r.store.db.Close()
		return nil, err
	}
	r.do(func() {
		r.use(saved)
		r.watchAll()
		r.sweep()
	})
	return r, nil
}

// Run serves links on the listener until ctx ends.
func (r *Relay) Run(ctx context.Context, listener net.Listener) error {
	web, entrance := r.webServer(), &turnstile{Listener: listener, places: make(chan struct{}, maxArriving)}
	web.ConnState = entrance.pass
	failed := make(chan error, 1)
	r.running.Go(func() { failed <- web.Serve(entrance) })
	var err error
	for !r.stopping {
		select {
		case first := <-r.work:
			r.turn(first)
		case err = <-failed:
			r.stopping = true
		case <-ctx.Done():
			r.stopping = true
		}
	}
	for late := time.After(lastCalls); r.sending > 0; {
		select {
		case first := <-r.work:
			r.turn(first)
		case <-late:
			r.sending = 0
		}
	}
	r.turn(func() { r.store.save(r.progress) })
	r.end()
	web.Close()
	for _, side := range r.sides {
		side.connection.close()
	}
	r.running.Wait()
	r.store.write() // a disk that was full may have room by now
	r.store.db.Close()
	return err
}

func (r *Relay) turn(first func()) {
	first()
	for range len(r.work) {
		(<-r.work)()
	}
	r.dispatch()
	if len(r.store.changed) > 0 {
		r.stir()
		r.store.commit(r.options.Log)
	}
	for _, effect := range r.effects {
		effect()
	}
	r.effects = nil
}

// do hands a function to the loop.
func (r *Relay) do(change func()) {
	select {
	case r.work <- change:
	case <-r.life.Done():
	}
}

// await also waits until the change is saved. It reports false if the relay stopped first.
func (r *Relay) await(change func()) bool {
	saved := make(chan struct{})
	r.do(func() {
		change()
		r.later(func() { close(saved) })
	})
	select {
	case <-saved:
		return true
	case <-r.life.Done():
		return false
	}
}

// Probe returns once the loop has come round.
func (r *Relay) Probe() { r.await(func() {}) }

// later runs an effect, which must not block, once all changes so far are saved.
func (r *Relay) later(effect func()) { r.effects = append(r.effects, effect) }

// stir notes that there is work, after which the relay will tidy up.
func (r *Relay) stir() {
	if r.stirred = r.resting.isSet(); !r.stirred {
		r.set(&r.resting, restAfter, r.rest)
	}
}

func (r *Relay) rest() {
	r.store.scrub()
	if r.stirred {
		r.stir()
	}
	r.doze()
}

// doze also follows an idle relay's routine, which would else bring its pages back bit by bit.
func (r *Relay) doze() {
	if r.options.Rest != nil && !r.resting.isSet() {
		r.running.Go(r.options.Rest)
	}
}

// sweep drops whatever has waited too long.
func (r *Relay) sweep() {
	r.set(&r.sweeping, sweepEvery, r.sweep)
	for _, s := range r.servers {
		r.sweepServer(s)
	}
	for _, c := range r.chats {
		r.dropRows(c, func(w *row) bool { return r.hasExpired(w.Queued) })
	}
	r.doze()
}

func (r *Relay) hasExpired(queued time.Time) bool {
	return time.Since(queued).Abs() > keep && time.Since(r.started) > lastChance
}
