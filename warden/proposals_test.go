package warden

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/approval"
	"aromba/warden/chore"
	"aromba/warden/journal"
	"aromba/warden/policy"
	"aromba/warden/state"
)

func TestARunsCard(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	t.Run("names what is hidden", func(t *testing.T) {
		hidden := "Hidden from it:\n  " + testbed.Write(t, d.data, ".env", loot)
		card := d.propose("mark")
		testbed.Has(t, card.Text, hidden)
		testbed.Has(t, d.yes(card), hidden)
	})

	t.Run("comes before each run of a red chore", func(t *testing.T) {
		d.Run("", "chore", "on", "mark")
		d.yes(d.propose("mark"))
		before := d.marks()
		if testbed.Has(t, d.propose("mark").Text, "Run mark?"); d.marks() != before {
			t.Error("it ran unasked")
		}
	})

	t.Run("admits that it lacked the network", func(t *testing.T) {
		d.add("online", "# network: yes", "exit 7")
		card := d.propose("online")
		if testbed.Has(t, card.Text, "The preview is incomplete"); len(card.Choices) == 0 {
			t.Error("its failure has blocked the run")
		}
	})

	t.Run("leads to Undo only after a change", func(t *testing.T) {
		d.add("idle", "", fmt.Sprintf("touch %s/brief; rm %[1]s/brief", d.data))
		dry, dryError := last(d, wire.ProposeChore, wire.ChoreRun{Name: "mark", DryRun: true})
		idle, idleError := last(d, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: d.propose("idle").ID}})
		if testbed.Must(t, dryError, idleError); idle.Failed || len(dry.Choices)+len(idle.Choices) > 0 {
			t.Errorf("got %+v and %+v", dry, idle)
		}
	})

	t.Run("frees a crowded disk first", func(t *testing.T) {
		testbed.Must(t, unix.Mount("tmpfs", d.data, "tmpfs", 0, "size=4m,mode=755"))
		defer unix.Unmount(d.data, unix.MNT_DETACH)
		d.add("sweep", "", "rm "+d.data+"/old")
		for percent, first := range map[int]string{85: "Run", 95: "Free the space now, with no Undo"} {
			testbed.Must(t, os.WriteFile(d.data+"/old", make([]byte, 4<<20*percent/100), 0o644))
			if card := d.propose("sweep"); card.Choices[0].Label != first || card.Choices[0].NeedsPIN != (percent > 90) {
				t.Errorf("at %d%% it offers %+v", percent, card.Choices)
			}
		}
	})
}

// Each action is pointed at a script of the test's own, which prints its arguments and the journal.
func TestACommandOfTheActionTable(t *testing.T) {
	folder := t.TempDir()
	lines, err := journal.Open(folder, t.TempDir()+"/anchor", os.Getegid())
	docker := testbed.Write(t, t.TempDir(), "docker", "#!/bin/sh\necho \"given $*\"; cat "+folder+"/*\n")
	testbed.Must(t, err, os.Chmod(docker, 0o755))
	defer lines.Close()
	c := &call{Warden: &Warden{life: t.Context(), journal: lines}, ctx: t.Context(), progress: func(string) {},
		standing: standing{}.with(&state.State{Guard: approval.Guard{PINHash: []byte("set")}})}
	c.current.Store(c.standing)
	offer := func(line string) wire.Card {
		action, unknown := policy.JudgeAction(strings.Fields(line))
		action.Programs = []string{docker}
		card, err := c.offerAction(action, false)
		testbed.Must(t, unknown, err)
		return card
	}
	lasting := offer("docker image prune")
	if testbed.Has(t, lasting.Text, "> docker image prune -f", "cannot be undone"); !lasting.Choices[0].NeedsPIN {
		t.Error("pruning needs no PIN")
	}

	_, yes, err := c.desk.Answer(wire.Answer{Pick: wire.Pick{Card: offer("docker restart shop").ID}})
	testbed.Must(t, err)
	result, err := yes.Act(c)
	testbed.Must(t, err)
	testbed.Has(t, result.Text, "> given restart shop", `"action":"action","subject":"docker restart shop"`)
}

func TestOnlyRootRunsAChoreWithoutACage(t *testing.T) {
	green := &chore.Chore{Chore: &manifests.Chore{Safety: manifests.Green, Network: new(false)}, Origin: chore.Ours, Skill: "system"}
	for uid, want := range map[int]string{0: "<nil>", 1000: "start Aromba with sudo"} {
		c := &call{Warden: &Warden{users: accounts{root: account{uid: uid}}}}
		testbed.Has(t, fmt.Sprint(c.canRun(green)), want)
	}
}
