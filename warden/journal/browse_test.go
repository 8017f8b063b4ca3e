package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func asItIs(text string) string { return text }

// append adds lines to a day's file, far faster than a journal that syncs each.
func (d *desk) append(day string, lines []wire.JournalLine) {
	var content []byte
	for _, line := range lines {
		encoded, _ := json.Marshal(line)
		content = append(append(content, encoded...), '\n')
	}
	file, err := os.OpenFile(filepath.Join(d.folder, day+".jsonl"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	testbed.Must(d.t, err)
	_, err = file.Write(content)
	testbed.Must(d.t, err, file.Close())
}

// browse goes to the journal's start, and returns the lines' numbers and how many answers that took.
func (d *desk) browse(wish wire.JournalWish) (numbers []int64, answers int) {
	for more := true; more; answers++ {
		found, err := d.Browse(d.t.Context(), wish, asItIs)
		testbed.Must(d.t, err)
		for _, line := range found.Lines {
			numbers = append(numbers, line.Number)
		}
		wish.Before, more = found.Older, found.Older != ""
	}
	return numbers, answers
}

func TestBrowsingFindsEachLineOnce(t *testing.T) {
	d, random := newDesk(t), rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	wishes := map[wire.JournalWish]func(wire.JournalLine) bool{
		{}:                             func(l wire.JournalLine) bool { return !l.Routine },
		{All: true}:                    func(l wire.JournalLine) bool { return true },
		{Actor: "skill", Failed: true}: func(l wire.JournalLine) bool { return !l.Routine && l.Actor == "skill:root" && l.Result != "ok" },
		{Actor: "root", Action: "app"}: func(l wire.JournalLine) bool { return !l.Routine && l.Actor == "root" && l.Action == "app.apply" },
		{Words: `<ü "b`, All: true}:    func(l wire.JournalLine) bool { return strings.HasPrefix(l.Subject, `a <Ü "B`) },
		{Words: "redactions"}:          func(l wire.JournalLine) bool { return false },
	}
	var all []wire.JournalLine
	// A day's file grows after it has been indexed.
	for _, day := range []string{"2000-01-01", "2000-01-02", "2000-01-02"} {
		for range 600 {
			all = append(all, wire.JournalLine{Number: int64(len(all)), Actor: pick("root", "skill:root"), Action: pick("app.apply", "read app"), Result: pick("ok", "refused"),
				Subject: pick(`a <Ü "B`, string(routineMark), "") + strings.Repeat("x", random.IntN(400)), Routine: random.IntN(10) > 0})
		}
		d.append(day, all[len(all)-600:])
		for wish, fits := range wishes {
			var want []int64
			for _, line := range slices.Backward(all) {
				if fits(line) {
					want = append(want, line.Number)
				}
			}
			if got, _ := d.browse(wish); !slices.Equal(got, want) {
				t.Errorf("%+v found\n%v, not\n%v", wish, got, want)
			}
		}
	}
}

func TestASearchThatFindsNothingIsBounded(t *testing.T) {
	d := newDesk(t)
	d.append("2000-01-01", []wire.JournalLine{{Number: 1, Subject: "the key is quince"}})
	d.append("2000-01-02", slices.Repeat([]wire.JournalLine{{Subject: strings.Repeat("x", 2000), Routine: true}}, 2*browseBudget/2000))
	for all, least := range map[bool]int{true: 3, false: 1} {
		if numbers, answers := d.browse(wire.JournalWish{Words: "key", All: all}); fmt.Sprint(numbers) != "[1]" || answers != least {
			t.Errorf("with routine lines: %t, %v took %d answers", all, numbers, answers)
		}
	}
	found, err := d.Browse(t.Context(), wire.JournalWish{Words: "is q"}, strings.NewReplacer("quince", "[redacted]").Replace)
	if err != nil || found.Lines != nil {
		t.Errorf("a search saw into a secret: %+v, %v", found, err)
	}
	if _, err := d.Browse(t.Context(), wire.JournalWish{Before: "yesterday"}, asItIs); !errors.Is(err, wire.Invalid) {
		t.Error(err)
	}
}
