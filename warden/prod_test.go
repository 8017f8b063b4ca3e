package warden

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/state"
	"aromba/warden/undo"
)

func (h *house) addChore(name, header, body string) {
	testbed.Must(h.t, testbed.AddChore(h.Release, "house", name,
		fmt.Sprintf("#!/bin/sh\n# name: %s\n# summary: For tests\n# network: no\n# schedule: 0 0 29 2 *\n%s\n%s\n", name, header, body)))
}

// refuses runs a command that must fail with these words.
func (h *house) refuses(input, command string, words ...string) {
	h.t.Helper()
	said, status := h.Try(input, strings.Fields(command)...)
	if testbed.Has(h.t, said, words...); status != 1 {
		h.t.Errorf("%s ended with %d", command, status)
	}
}

func (h *house) age(run int) {
	var kept undo.Run
	file := filepath.Join(h.Home.Undo(), fmt.Sprint(run), "run.json")
	content, err := os.ReadFile(file)
	testbed.Must(h.t, err, json.Unmarshal(content, &kept))
	kept.Uptime -= undo.Kept
	content, err = json.Marshal(kept)
	testbed.Must(h.t, err, os.WriteFile(file, content, 0o600))
}

func TestProdModeMakesChoresAsk(t *testing.T) {
	h := newHouse(t)
	h.addChore("cache", "# safety: green\n# verb: purge\n# touches: "+h.Folder+"/cache", "rm -f "+h.Folder+"/cache/old")
	h.addChore("watcher", "# safety: green\n# verb: watch\n# touches: none", "echo the backup is late; exit 1")
	h.makeDue("green", "cache")
	h.awaitIdle()
	h.Run("", "chore", "run", "green", "--yes")
	testbed.Has(t, h.Run("", "chore", "run", "cache", "--yes"), "There is no Undo")
	testbed.Has(t, h.Run("", "prod", "on")+h.Run("", "prod", "--json")+h.Run("", "status")+h.Chat("/status"), `"on": true`, "Mode    Prod mode is on", "\nProd mode is on")
	testbed.Has(t, h.Run("", "chore", "list"), "green (red, on)", "watcher (green, on)")

	// A watcher still speaks. A cleanup asks once, if it has work, and is then left to the receipt.
	h.night("green watcher", "")
	said := h.Chat("/cards", "no")
	testbed.Has(t, said, "the backup is late", "Run green?", "prod mode makes it ask")
	testbed.HasNot(t, said, "idle", "Run watcher?")
	h.night("green", "")
	testbed.HasNot(t, h.Chat("/cards"), "green")
	testbed.Has(t, h.Run("", "receipt"), "prod mode makes it ask; use /run")

	// A cache is saved too, but freeing it does not wait for a PIN to be set.
	testbed.Write(t, h.Folder, "cache/old", "x")
	testbed.Has(t, h.Chat("/run cache", "yes")+h.Run("", "undo", "3", "--free"), "Held for Undo", "Freed 4.1 kB")
	h.refuses("", "undo 1 --free", "needs a PIN")

	// Only the PIN lowers a colour, and what is then removed unasked is saved.
	h.refuses("", "prod off --yes", "removed outright", "needs a PIN")
	h.Run("1234\n", "pin")
	testbed.Has(t, h.Run("", "chore", "on", "cache"), "(red, on)")
	h.refuses("9999\n", "chore on cache --colour green --yes")
	h.Run("1234\n", "chore", "on", "cache", "--colour", "green", "--yes")
	h.night("cache", "cache")
	h.Run("", "chore", "run", "green", "--yes")
	h.refuses("9999\n", "undo 4 --free", "not the PIN")

	// After seven days it is offered up, once, and can be undone until then.
	h.age(5)
	h.age(4)
	h.start(func(*state.State) {})
	testbed.Await(t, "the owner is asked", func() bool { return strings.Contains(h.Chat("/cards"), "held for Undo for over 7 days?") })
	if h.Run("", "undo", "4"); !h.hasOld("cache") {
		t.Error("the cache was not kept")
	}
	testbed.Has(t, h.Chat("/undo 5", "no"), "now (PIN)")
	testbed.Has(t, h.Chat("/cards", "yes", "1234"), "Free it (PIN)", "Freed 4.1 kB.")
	testbed.HasNot(t, h.Run("", "undo", "--list"), "\n5 ")

	h.refuses("9999\n", "prod off --yes")
	testbed.Has(t, h.Run("1234\n", "prod", "off", "--yes"), "without asking", "Prod mode is off.")
	if h.night("green", "green"); h.count("prod.on") != 1 || h.count("prod.off") != 1 || h.count("undo.offer") != 1 {
		t.Errorf("the journal has:\n%s", h.Run("", "log"))
	}
}

func TestACacheOnACrowdedDiskNeedsThePINOnceThereIsOne(t *testing.T) {
	h := newHouse(t)
	cache := filepath.Dir(testbed.Write(t, h.Folder, "cache/old", ""))
	testbed.Must(t, unix.Mount("tmpfs", cache, "tmpfs", 0, "size=4m,mode=755"))
	defer unix.Unmount(cache, unix.MNT_DETACH)
	testbed.Must(t, os.WriteFile(cache+"/old", make([]byte, 4<<20*95/100), 0o644))
	h.addChore("cache", "# safety: green\n# verb: purge\n# touches: "+cache, "rm "+cache+"/old")
	h.Run("", "prod", "on")
	testbed.Has(t, h.Chat("/run cache", "no"), "[1] Free the space now, with no Undo   [2]")
	h.Run("1234\n", "pin")
	if h.refuses("9999\n", "chore run cache --yes --free", "not the PIN"); !h.hasOld("cache") {
		t.Error("it was freed without the PIN")
	}
}

func TestAReasonTurnsProdModeOnOnlyOnce(t *testing.T) {
	app := func(days int) state.Reason { return state.Reason{Key: "app:shop", Text: fmt.Sprint(days, " days")} }
	prod := state.Prod{}.Noting([]state.Reason{app(31)})
	if !prod.On || !prod.Noting(nil).On {
		t.Error("it did not come on, and stay on")
	}
	if prod.On = false; prod.Noting(nil).Noting([]state.Reason{app(38)}).On || !prod.Noting([]state.Reason{app(38), {Key: "database"}}).On {
		t.Error("an old reason turned it on again, or a new one did not")
	}
}

func TestProbation(t *testing.T) {
	h := newHouse(t)
	testbed.Has(t, h.Run("", "probation"), "is over")
	testbed.Write(t, h.Folder, "red/old", "")
	h.Run("", "chore", "run", "red", "--yes")
	h.Run("", "chore", "on", "yellow")
	h.Run("", "chore", "add", testbed.Write(t, h.Folder, "claims.sh", "#!/bin/sh\n# name: claims\n# summary: For tests\n# safety: green\n# touches: "+h.Folder+"/red\n"))
	testbed.Must(t, testbed.AddSkill(h.Release, "mender", "[permissions]\nroot_commands = [\"systemctl\"]", ""),
		testbed.AddChore(h.Release, "mender", "mend", "#!/bin/sh\n# name: mend\n# summary: For tests\n# safety: red\n# touches: none\n# does: systemctl restart shop\n"))
	h.start(func(s *state.State) {
		s.Probation, s.Prod.On, s.Ladder.Quiet = true, true, ladder.Probation-60*time.Hour
	})
	testbed.Has(t, h.Run("", "probation", "--json")+h.Run("", "status")+h.Chat("/status"), `"days_left": 3`, "        Aromba is on probation", "\nAromba is on probation")

	for _, command := range []string{"chore run red", "chore run yellow", "chore run claims", "run --touches " + h.Folder + "/red touch"} {
		h.refuses("", command, "3 days left", "aromba probation end")
	}
	testbed.Has(t, h.Chat("/run timedatectl set-ntp true"), "3 days left")
	testbed.Has(t, h.Chat("/run yellow"), "3 days left", "/run yellow --dry-run", "/run green")
	testbed.Has(t, h.Chat("/run yellow --dry-run")+h.Run("", "run", "--dry-run", "--touches", h.Folder+"/red", "touch "+h.Folder+"/red/new"), "A dry run of yellow", "A dry run of this command")
	for _, asked := range []string{"/run mend", "/run mend --dry-run"} {
		testbed.Has(t, h.Chat(asked), "3 days left", "these are its commands:\n", "  systemctl restart shop")
	}
	h.night("yellow", "")
	testbed.Has(t, h.Run("", "receipt"), "on probation, with 3 days left")
	testbed.Has(t, h.Run("", "chore", "run", "green", "--yes")+h.Run("", "undo", "1"), "is done", "is undone")

	// A yes is refused if what made the chore green is gone by then.
	h.Run("1234\n", "pin")
	h.Run("1234\n", "chore", "on", "claims", "--colour", "green", "--yes")
	d := desk{siege: &siege{Bed: h.Bed, t: t, client: wire.NewClient(h.Home.WardenForRoot())}}
	card := d.propose("claims")
	h.Run("", "chore", "on", "claims", "--colour", "red")
	testbed.Has(t, d.yes(card), "counts as red whatever its header says")

	testbed.Has(t, h.Run("", "probation", "end")+h.Run("", "log")+h.Run("", "chore", "run", "yellow", "--yes"), "ended early", "early, with 3 days left", "is done")
}
