package warden

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// admitted is the table written out again, so that adding or widening a row takes two edits. For
// each request it has the highest step at which each caller is answered.
//
//	request              root worker skill dashboard telegram
const admitted = `
	addresses            -    1      -     -         -
	app.adopt            3    -      -     -         -
	app.adopt.plan       3    -      -     -         -
	app.adopt.undo       3    -      -     -         -
	app.apply            3    -      -     1         -
	app.cert             3    -      -     1         -
	app.deploy           3    -      -     1         -
	app.find             -    -      -     3         -
	app.logs             3    -      -     3         -
	app.plan             3    -      -     3         -
	app.remove           3    -      -     1         -
	app.restart          3    -      -     1         -
	app.rollback         3    -      -     1         -
	app.save             -    -      -     3         -
	app.secret           3    -      -     1         -
	app.show             3    -      -     3         -
	app.start            3    -      -     1         -
	app.stop             3    -      -     1         -
	approvers            -    -      -     -         1
	apps                 3    -      -     3         -
	asset                -    -      2     -         -
		cap                  -    3      -     -         -
	cap.propose          3    1      -     -         -
	card.answer          3    -      -     -         2
	card.confirm         3    -      -     -         3
	card.find            -    -      -     -         2
	cards                3    -      -     -         -
	cards.open           -    -      -     -         3
	chore.add            3    -      -     -         -
	chore.propose        3    1      -     -         -
	chore.remove         3    -      -     -         -
	chore.save           -    1      -     -         -
	chore.switch         3    1      -     -         -
	chore.trust          3    -      -     -         -
	chores               3    3      -     3         -
	code.key             3    -      -     -         1
	code.off             -    -      -     1         -
	code.remove          3    -      -     -         -
	code.save            3    -      -     -         1
	command.propose      3    1      -     -         -
	dashboard            3    -      -     3         -
	dashboard.set        3    -      -     -         -
	disarm               3    -      -     -         -
	fence.add            3    -      -     3         -
	fence.propose        -    2      -     -         -
	fence.remove         3    -      -     -         -
	fences               3    3      -     -         -
	fences.describe      3    3      -     3         -
	fetch                -    -      2     -         -
	filesystems          -    -      3     -         -
	health               -    -      -     3         -
	heartbeat.set        3    -      -     -         -
	history              -    -      2     -         -
	hosted               -    -      2     -         -
	hold                 3    -      -     -         -
	instructions         -    -      2     -         -
	integrity            3    -      -     -         -
	integrity.accept     3    -      -     -         -
	integrity.last       -    -      -     3         -
	integrity.repair     3    -      -     -         -
	journal              3    -      -     -         -
	journal.add          -    3      -     -         -
	journal.browse       -    -      -     3         -
	journal.root         3    -      -     -         -
journal.verify       3    -      -     -         -
	ladder.step          -    3      -     -         -
	list                 -    -      3     -         -
	login                -    -      -     3         -
	login.change         -    -      -     3         -
	measure              -    -      3     -         -
	network.allow        3    -      -     -         -
	network.dial         -    1      -     -         -
	network.hosts        3    3      -     3         -
	note.propose         -    1      -     -         -
	occasion.propose     3    -      -     -         -
	occasions            3    3      -     -         -
	open                 -    -      2     -         -
	page.announce        -    1      -     -         -
	page.propose         3    1      -     -         -
	pages.open           -    3      -     -         -
	pair                 3    -      -     -         -
	pair.remove          3    -      -     -         -
	panic                3    -      -     -         3
	pin.prompt           3    -      -     -         2
	pin.set              3    -      -     -         -
	pin.try              3    -      -     -         2
	policy               -    -      -     3         -
	probation.end        3    -      -     -         -
	prod.off             3    -      -     -         -
	prod.on              3    -      -     -         -
	product.allow        3    -      -     -         -
	profile              3    3      -     -         -
	read                 -    -      2     -         -
	receipt              3    -      -     -         3
	receipt.set          3    -      -     -         -
	rehearsals           3    -      -     -         -
	relay.dial           -    3      -     -         -
	relay.hold           3    -      -     -         -
	reports.set          3    -      -     -         -
	resume               3    -      -     -         -
	resume.propose       -    2      -     -         -
	run                  -    -      3     -         -
	run.show             -    -      -     3         -
	runs                 3    -      -     3         -
	runs.last            -    -      -     3         -
	scan                 -    -      2     -         -
	script               -    -      1     -         -
	search               -    -      2     -         -
	security             3    1      -     -         -
	sites                -    -      2     -         -
	skill.assets         3    -      -     -         -
	skill.blame          -    3      -     -         -
	skill.find           -    3      -     -         -
	skill.install        3    -      -     -         -
	skill.module         -    3      -     -         -
	skill.remove         3    -      -     -         -
	skill.rollback       3    -      -     -         -
	skill.secret         3    -      -     -         -
	skill.set            3    -      -     -         -
	skill.set.propose    -    1      -     -         -
	skill.show           3    -      -     3         -
	skill.switch         3    -      -     -         -
	skills               3    3      -     3         -
	skills.since         -    3      -     -         -
	stat                 -    -      3     -         -
	status               3    3      -     3         -
	survey               3    -      -     -         -
	turns.page           -    -      -     3         -
	undo.propose         3    2      -     -         -
	update               3    1      -     -         -
	update.dial          -    3      -     -         -
	update.rollback      3    -      -     -         -
	updates              3    -      -     -         -
	user.add             3    -      -     -         -
	user.passwd          3    -      -     -         -
	user.remove          3    -      -     -         -
	users                3    -      -     3         -
	voice.transcribe     -    1      -     -         -
	web                  3    3      -     -         -
	web.set              3    -      -     -         -
	zone                 3    3      -     3         -
	zone.propose         3    1      -     -         -
`

var allCallers = []caller{root, worker, skill, dashboard, telegram}

func TestEveryRequestByEveryCallerAtEveryStep(t *testing.T) {
	expected := map[string][]string{}
	for line := range strings.Lines(strings.TrimSpace(admitted)) {
		fields := strings.Fields(line)
		expected[fields[0]] = fields[1:]
	}
	if have, want := slices.Sorted(maps.Keys(requests)), slices.Sorted(maps.Keys(expected)); !slices.Equal(have, want) {
		t.Fatalf("each request needs a line in this test's table, which has\n%v\nand not\n%v", want, have)
	}

	// The real dispatcher of a real Warden, with handlers that only say that they were reached.
	real, found := requests, make(chan *Warden, 1)
	t.Cleanup(func() { requests = real })
	requests = maps.Clone(real)
	for name, row := range requests {
		row.handle = func(c *call, arguments []byte) (any, error) {
			if string(arguments) != `"probe"` {
				select {
				case found <- c.Warden:
				default:
				}
				return real[name].handle(c, arguments)
			}
			return "reached", nil
		}
		requests[name] = row
	}
	newHouse(t).Run("", "status")
	w := <-found
	owner := wire.Person{ID: 7}

	for name, highest := range expected {
		for i, from := range allCallers {
			for step := wire.Calm; step <= wire.Cut; step++ {
				w.changing.Lock()
				now, saved := *w.current.Load(), *w.current.Load().state
				saved.Ladder, saved.Pairing, now.state = wire.Ladder{Step: step}, state.Pairing{Owner: owner}, &saved
				w.current.Store(&now)
				w.pacing = ladder.Pace{}
				w.changing.Unlock()

				socket, envelope := from, wire.Envelope{Name: name}
				if from == skill {
					socket, envelope.Skill = worker, "house"
				}
				reply := (&call{Warden: w, ctx: t.Context(), by: owner}).dispatch(socket, envelope, []byte(`"probe"`))
				if want := highest[i] != "-" && highest[i] >= fmt.Sprint(int(step)); want != (string(reply.Data) == `"reached"`) {
					t.Errorf("%s from the %s at %s: want it answered: %t, but got %+v", name, from, step, want, reply.Error)
				}
				if after := w.current.Load().state.Ladder.Step; from == worker && highest[i] == "-" && after != wire.Cut {
					t.Errorf("the Worker asked for %s at %s, and is at %s", name, step, after)
				}
			}
		}
	}
}

func TestEachSocketIsItsOwnCaller(t *testing.T) {
	s := newSiege(t)
	for who, own := range map[caller]string{root: "cards", worker: "skills.since", dashboard: "runs"} {
		for _, name := range []string{own, "cards.open", "stat"} {
			// Only the Worker's stamp makes a caller a skill.
			stamp := map[bool]string{true: "wide"}[who != worker]
			if reply := s.ask(s.as(who), stamp, name, wire.None{}); refused(reply, fmt.Sprintf("a %s may not ask", who)) == (name == own) {
				t.Errorf("%s from the %s gave %+v", name, who, reply.Error)
			}
		}
	}
	testbed.Has(t, s.Run("", "log"), "a dashboard may not ask for stat")
}
