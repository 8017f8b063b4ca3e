package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const day = 24 * time.Hour

// A desk is a journal with its test. Under synctest, its first day is 2000-01-01.
type desk struct {
	*Journal
	t          *testing.T
	anchorPath string
}

func newDesk(t *testing.T) *desk {
	d := &desk{&Journal{folder: t.TempDir(), group: os.Getegid()}, t, filepath.Join(t.TempDir(), "anchor")}
	d.open()
	t.Cleanup(func() { d.Close() })
	return d
}

func (d *desk) open() {
	journal, err := Open(d.folder, d.anchorPath, d.group)
	testbed.Must(d.t, err)
	d.Journal = journal
}

func (d *desk) restart() {
	d.Close()
	d.open()
}

func (d *desk) add(count int) {
	d.t.Helper()
	for range count {
		testbed.Must(d.t, d.Add(wire.JournalLine{Actor: "root", Action: "read", Result: "ok"}))
	}
}

// fill adds three lines on each of so many days, and stays in the last.
func (d *desk) fill(days int) {
	for d.add(3); days > 1; days-- {
		time.Sleep(day)
		d.add(3)
	}
}

func (d *desk) path(date string) string { return filepath.Join(d.folder, date+".jsonl") }

func (d *desk) content(path string) []byte {
	content, err := os.ReadFile(path)
	testbed.Must(d.t, err)
	return content
}

func (d *desk) edit(date string, change func(rows []string) []string) {
	rows := slices.Collect(strings.Lines(string(d.content(d.path(date)))))
	testbed.Must(d.t, os.WriteFile(d.path(date), []byte(strings.Join(change(rows), "")), 0))
}

func (d *desk) faults() string {
	verdict, err := d.Verify()
	testbed.Must(d.t, err)
	return strings.Join(verdict.Faults, "\n")
}

func (d *desk) isWhole(lines int64) {
	d.t.Helper()
	if verdict, err := d.Verify(); err != nil || verdict.Lines != lines || verdict.Faults != nil {
		d.t.Fatalf("got %+v, %v; want %d lines and no fault", verdict, err, lines)
	}
}

// forge makes a row that follows another, as well as can be done without the key.
func forge(number int, after string) string {
	_, previous, _ := strings.Cut(strings.TrimSuffix(after, "\"}\n"), hashKey)
	body := fmt.Sprintf(`{"number":%d,"time":"1999-01-01T00:00:00Z","actor":"root"`, number)
	return body + hashKey + new(anchor).chain(previous, []byte(body)) + "\"}\n"
}

func TestEveryTamperingIsFound(t *testing.T) {
	const first, middle, last = "2000-01-01", "2000-01-02", "2000-01-03"
	for _, c := range []struct {
		name, date, want string
		change           func(r []string) []string // none removes the file
	}{
		{"edit", middle, "row 2: line 5 was edited", func(r []string) []string { r[1] = strings.Replace(r[1], "root", "toor", 1); return r }},
		{"start cut", first, "line 1 is missing", func(r []string) []string { return r[1:] }},
		{"middle cut", middle, "line 5 is missing", func(r []string) []string { return []string{r[0], r[2]} }},
		{"end cut", last, "lines 8 to 9 are missing", func(r []string) []string { return r[:1] }},
		{"last newline cut", last, "line 9 is missing", func(r []string) []string { r[2] = r[2][:len(r[2])-2]; return r }},
		{"first file removed", first, "lines 1 to 3 are missing", nil},
		{"middle file removed", middle, "lines 4 to 6 are missing", nil},
		{"last file removed", last, "lines 7 to 9 are missing", nil},
		{"reordered", middle, "line 4 is repeated or out of order", func(r []string) []string { return []string{r[1], r[0], r[2]} }},
		{"replayed", last, "line 9 is repeated", func(r []string) []string { return append(r, r[2]) }},
		{"junk", middle, "not a line that the Warden wrote", func(r []string) []string { return append(r, "hello\n") }},
		{"endless row", middle, "cannot be read to its end", func(r []string) []string { return append(r, strings.Repeat("x", 1<<17)) }},
		{"prepended", first, "line 0 is repeated", func(r []string) []string { return append([]string{forge(0, "")}, r...) }},
		{"appended", last, "line 10 was", func(r []string) []string { return append(r, forge(10, r[2])) }},
		{"rechained and extended", last, "line 8 was edited", func(r []string) []string {
			for r = r[:1]; len(r) < 4; {
				r = append(r, forge(7+len(r), r[len(r)-1]))
			}
			return r
		}},
	} {
		for _, restart := range []bool{false, true} {
			if c.name == "last newline cut" && !restart {
				continue // the next line would join it, which is an edit
			}
			t.Run(fmt.Sprintf("%s/restart=%v", c.name, restart), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					d := newDesk(t)
					d.fill(3)
					d.isWhole(9)
					if c.change == nil {
						testbed.Must(t, os.Remove(d.path(c.date)))
					} else {
						d.edit(c.date, c.change)
					}
					if restart {
						d.restart()
					}
					testbed.Has(t, d.faults(), c.want)
					// Neither later lines nor a new day may cover it up, and none of them is lost.
					d.fill(2)
					testbed.Has(t, d.faults(), c.want)
					testbed.HasNot(t, d.faults(), "missing from the end", "to 12 are missing")
				})
			})
		}
	}
}

func TestPowerCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.add(1)
		lagging := d.content(d.anchorPath)
		d.fill(2)
		d.edit("2000-01-02", func(r []string) []string { return append(r, `{"number":8,"ti`+"\x00\x00") })
		testbed.Must(t, os.WriteFile(d.anchorPath, lagging, 0))
		d.restart()
		d.isWhole(7)
		d.add(1)
		d.isWhole(8)
		// A filesystem may leave far more zeros than a line is long.
		d.edit("2000-01-02", func(r []string) []string { return append(r, strings.Repeat("\x00", 2*blockSize+1)) })
		d.restart()
		d.add(1)
		d.isWhole(9)
	})
}

func TestLostAnchorIsAdmittedUntilItsLinesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.add(2)
		testbed.Must(t, os.WriteFile(d.anchorPath, []byte("{{"), 0))
		_, err := Open(d.folder, d.anchorPath, d.group)
		testbed.Has(t, fmt.Sprint(err), "is damaged", "remove it")
		testbed.Must(t, os.Remove(d.anchorPath))
		d.restart()
		d.add(1)
		testbed.Has(t, d.faults(), "key was lost", "up to line 2")
		testbed.HasNot(t, d.faults(), "row")
		time.Sleep(day)
		d.fill(31)
		d.isWhole(93)
	})
}

func TestThirtyDaysAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.fill(31)
		d.isWhole(93)
		oldest := d.content(d.path("2000-01-01"))
		time.Sleep(day)
		d.add(1)
		d.isWhole(91)

		// A crash came between moving the anchor and removing the file.
		testbed.Must(t, os.WriteFile(d.path("2000-01-01"), oldest, 0o640))
		d.restart()
		d.isWhole(91)

		testbed.Must(t, os.Remove(d.path("2000-01-02")))
		testbed.Has(t, d.faults(), "lines 4 to 6 are missing")
	})
}

func TestFreshLinesCannotBePassedOffAsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.fill(31)
		testbed.Must(t, os.Rename(d.path("2000-01-01"), d.path("1999-01-01")), os.WriteFile(d.path("1999-06-01"), nil, 0o640))
		d.restart()
		d.isWhole(93)
		d.edit("1999-01-01", func(r []string) []string { r[2] = strings.Replace(r[2], "2000-", "1999-", 1); return r })
		d.restart()
		testbed.Has(t, d.faults(), "lines 1 to 3 are missing")
	})
}

// Each bubble begins on the same day, so the second finds the clock set back.
func TestAWrongClockCostsNoDays(t *testing.T) {
	d := newDesk(t)
	synctest.Test(t, func(*testing.T) {
		d.fill(10)
		time.Sleep(400 * day)
		d.fill(2)
		d.restart()
	})
	d.isWhole(36)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(10 * day)
		since := time.Now()
		d.fill(2)
		d.restart()
		d.isWhole(42)
		if lines := bytes.Count(d.content(d.path("reset00001-2000-01-12")), []byte("\n")); lines != 3 {
			t.Errorf("today's file has %d lines", lines)
		}
		var found []int64
		for line := range d.Between(t.Context(), since, since.Add(day), "read") {
			found = append(found, line.Number)
		}
		if !slices.Equal(found, []int64{37, 38, 39}) {
			t.Errorf("yesterday had the lines %d", found)
		}

		// The future's files go in their turn, and hold up no others.
		time.Sleep(day)
		d.fill(30)
		d.isWhole(93)
	})
}

func TestLastSpansDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.fill(3)
		for count, first := range map[int]int64{1: 9, 3: 7, 5: 5, 100: 1} {
			lines, err := d.Last(count)
			if err != nil || len(lines) != min(count, 9) || lines[0].Number != first || lines[len(lines)-1].Number != 9 {
				t.Errorf("the last %d: got %v, %v", count, lines, err)
			}
		}
	})
}

func TestAFieldCannotBreakItsLine(t *testing.T) {
	d := newDesk(t)
	odd := "\"}\n\xff" + hashKey + strings.Repeat("\x01é", 1<<16)
	testbed.Must(t, d.Add(wire.JournalLine{Actor: odd, Action: odd, Subject: odd, Reason: odd, Number: 7, Hash: "mine"}))
	d.isWhole(1)
	if lines, _ := d.Last(1); !strings.HasSuffix(lines[0].Subject, "…") || len(lines[0].Subject) > maxSubject+len("…") {
		t.Errorf("got %q", lines[0].Subject)
	}
}

func TestConcurrentUse(t *testing.T) {
	d := newDesk(t)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 10 {
				added := d.Add(wire.JournalLine{})
				_, read := d.Last(3)
				if verdict, err := d.Verify(); added != nil || read != nil || err != nil || verdict.Faults != nil {
					t.Error(added, read, err, verdict)
				}
			}
		})
	}
	callers.Wait()
	d.isWhole(80)
}

func TestModes(t *testing.T) {
	testbed.NeedRoot(t)
	defer unix.Umask(unix.Umask(0o077))
	d := newDesk(t)
	d.group = 4242
	d.add(1)
	var file, anchor unix.Stat_t
	testbed.Must(t, unix.Stat(d.file.Name(), &file), unix.Stat(d.anchorPath, &anchor))
	if file.Mode&0o7777 != 0o640 || file.Gid != 4242 || anchor.Mode&0o7777 != 0o600 {
		t.Errorf("the file has mode %o and group %d, the anchor mode %o", file.Mode, file.Gid, anchor.Mode)
	}
	if bytes.Contains(d.content(d.file.Name()), d.anchor.Key) {
		t.Error("the key is in the file that the Worker may read")
	}
}
