package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/decoys"
	"aromba/warden/gate"
	"aromba/warden/integrity"
	"aromba/warden/state"
	"aromba/warden/trail"
)

// Flushing a shared disk takes long, and no power is cut here.
func init() { syncAll = func(layout.Home) error { return nil } }

// newHome returns one in which every part that travels holds a word.
func newHome(t testing.TB, word string, edit func(*state.State)) layout.Home {
	home := layout.Home(t.TempDir())
	for _, path := range []string{home.SecretsFile(), home.WorkerDatabase(), home.BotFile(), home.RelayDatabase(), home.Mine() + "/" + word + ".sh"} {
		testbed.Write(t, "/", path, word)
	}
	sums := ""
	for _, name := range []string{layout.SkillManifest, layout.SkillAssets + "/tool"} {
		sums += integrity.Sum([]byte(word)) + "  " + name + "\n"
		testbed.Write(t, home.Skills(), "sample-"+word+"/"+name, word)
	}
	testbed.Write(t, home.Skills(), "sample-"+word+"/"+layout.SkillSums, sums)
	fresh, _ := state.Load(home.WardenState())
	_, err := fresh.Edit(home.WardenState(), func(s *state.State) {
		s.Skills["sample"] = state.Skill{Installed: state.Copy{Folder: "sample-" + word, Sums: integrity.Sum([]byte(sums))}}
		s.Zone, s.Pairing = word, state.Pairing{WardenToken: word, Owner: wire.Person{ID: 1}}
		if edit != nil {
			edit(s)
		}
	})
	_, unlisted := gate.List{"releases": {Address: word + "-releases:1"}}.With(home.NetworkFile(), wire.ForModel, gate.Host{Address: word + ":1"})
	testbed.Must(t, err, unlisted)
	return home
}

func packed(t testing.TB, home layout.Home) []byte {
	var backup bytes.Buffer
	testbed.Must(t, Pack(t.Context(), home, &backup))
	return backup.Bytes()
}

func into(home layout.Home) Restore {
	self := Owner{os.Geteuid(), os.Getegid()}
	return Restore{Home: home, Worker: self, Relay: self, WithChat: true, Announce: func() error { return nil }}
}

// files returns all that is in a home, by path.
func files(t testing.TB, home layout.Home) map[string]string {
	found := map[string]string{}
	testbed.Must(t, fs.WalkDir(os.DirFS(string(home)), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(in(home, name))
		found[name] = string(content)
		return err
	}))
	return found
}

func TestEachMemberOfTheStateTravelsOrStays(t *testing.T) {
	travel := "Format Fences Occasions Fenced Lifted Skills Chores Guard Ladder Pairing Heartbeat Zone Receipts Prod DailyCap Dashboard"
	stay := "Probation ProbationEndedEarly Panicked Timetable Survey Integrity Decoys Runs LastWithoutUndo Updates"
	for member := range reflect.TypeFor[state.State]().Fields() {
		if member.IsExported() && !slices.Contains(strings.Fields(travel+" "+stay), member.Name) {
			t.Errorf("decide in travel.go whether %s belongs in a backup, and list it here", member.Name)
		}
	}
}

func TestWhatWasTrueOfTheOldServerStaysThere(t *testing.T) {
	old := newHome(t, "old", func(s *state.State) {
		s.SetFence("/srv/old", state.Fence{Why: "uploads", Marks: []trail.Mark{{Path: "stays-mark"}}})
		s.Lifted, s.Probation, s.ProbationEndedEarly, s.Runs = []string{"/srv/new", "/srv/lifted"}, false, true, 70
		s.Chores["work"] = state.Chore{On: true, Colour: "green", Lowered: true, Seen: "stays-seen", Rehearsed: state.Rehearsal{Digest: "stays-digest"}}
		s.Ladder = wire.Ladder{Step: wire.Disarm, Why: "stays-why", Quiet: time.Hour}
		s.Decoys.Files, s.Integrity.Policy = decoys.Set{{Path: "stays-decoy"}}, "stays-baseline"
		s.Survey, s.Prod = state.Survey{At: time.Now(), Profile: "stays-profile"}, state.Prod{On: true, Seen: []string{"stays-reason"}}
		s.Dashboard = state.Dashboard{On: true, Domain: "stays-domain", Tunnel: "stays-tunnel", Users: map[string]state.User{"ada": {CodeKey: "hers"}}}
		s.Updates.Running, s.Receipts = "stays-version", state.Receipts{At: "06:00", Waiting: state.Receipt{Text: "stays-receipt"}}
	})
	testbed.Write(t, old.ModuleCache(), "cache", "stays-cache")
	testbed.Write(t, old.Undo(), "saved", "stays-undo")
	testbed.Write(t, old.Journal(), "2027-01-01.jsonl", "stays-journal")
	backup := packed(t, old)
	unzipped, _ := gzip.NewReader(bytes.NewReader(backup))
	content, _ := io.ReadAll(unzipped)
	testbed.HasNot(t, string(content), "stays-", "old-releases")

	home := newHome(t, "new", func(s *state.State) {
		s.SetFence("/srv/new", state.Fence{Marks: []trail.Mark{{Inode: 5}}})
		s.Guard.CodeKey, s.Integrity.Policy, s.Runs, s.Probation, s.Survey.At = "own", "own", 3, false, time.Now()
	})
	want, _ := state.Load(home.WardenState())
	_, err := into(home).Run(t.Context(), bytes.NewReader(backup))
	got, unread := state.Load(home.WardenState())
	hosts, _ := gate.Load(home.NetworkFile())
	testbed.Must(t, err, unread)
	before, _ := state.Load(old.WardenState())
	want.SetFence("/srv/old", state.Fence{Why: "uploads"})
	want.Skills, want.Pairing, want.Zone, want.Lifted, want.Receipts.At = before.Skills, before.Pairing, "old", []string{"/srv/lifted"}, "06:00"
	want.Chores["work"], want.Prod.On, want.Probation, want.Survey = state.Chore{On: true, Colour: "green", Lowered: true}, true, true, state.Survey{}
	want.Dashboard.Users = before.Dashboard.Users
	want.Ladder = wire.Ladder{Step: wire.Cut, Why: got.Ladder.Why}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(state.State{})); diff != "" {
		t.Error(diff)
	}
	if hosts[wire.ForModel].Address != "old:1" || hosts["releases"].Address != "new-releases:1" {
		t.Errorf("the hosts are %v", hosts)
	}
	if asset, err := os.Stat(home.Skills() + "/sample-old/assets/tool"); err != nil || asset.Mode()&0o100 == 0 {
		t.Errorf("the skill's asset cannot be run: %v", err)
	}
}

func TestWithoutTheChatAHomeKeepsItsOwn(t *testing.T) {
	home := newHome(t, "new", nil)
	restore := into(home)
	restore.WithChat = false
	_, err := restore.Run(t.Context(), bytes.NewReader(packed(t, newHome(t, "old", func(s *state.State) { s.Heartbeat = "old" }))))
	got, unread := state.Load(home.WardenState())
	testbed.Must(t, err, unread)
	if all := files(t, home); got.Pairing.WardenToken != "new" || got.Heartbeat != "" || all[top.BotFile()] != "new" || all[top.SecretsFile()] != "old" {
		t.Errorf("it has %+v and %v", got, all)
	}
}

func TestARestoreThatIsCutShortIsAllOrNothing(t *testing.T) {
	backup := packed(t, newHome(t, "old", nil))
	var whole map[string]string
	for taken, more := -1, true; more; taken++ {
		home := newHome(t, "new", nil)
		want := files(t, home)
		_, err := into(home).stage(t.Context(), bytes.NewReader(backup))
		if testbed.Must(t, err); taken >= 0 {
			testbed.Must(t, beginSwap(home, ""))
			steps := finishing(home)
			for _, step := range steps[:taken] {
				testbed.Must(t, step())
			}
			more = taken < len(steps)
		}
		testbed.Must(t, Finish(home))
		got := files(t, home)
		if taken == 0 {
			whole = got
			testbed.HasNot(t, strings.ReplaceAll(fmt.Sprint(got), "new-releases", ""), "new")
		}
		if taken >= 0 {
			want = whole
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("cut short after %d steps:\n%s", taken, diff)
		}
	}
}

func TestADamagedHomeIsRestoredAndItsFilesKept(t *testing.T) {
	home := newHome(t, "new", nil)
	for _, path := range integrity.Files(home.WardenState())[:2] {
		testbed.Write(t, "/", path, "{torn")
	}
	restored, err := into(home).Run(t.Context(), bytes.NewReader(packed(t, newHome(t, "old", nil))))
	edit, unchecked := integrity.Check(home.WardenState())
	torn, unkept := os.ReadFile(restored.Kept + "/warden/state.json")
	if testbed.Must(t, err, unchecked, unkept); edit != nil || string(torn) != "{torn" {
		t.Errorf("it has the edit %v, and has kept %q", edit, torn)
	}
}

func TestACutTakesTheKeysOutOfWhatWasReplaced(t *testing.T) {
	backup := packed(t, newHome(t, "old", nil))
	for _, damaged := range []bool{false, true} {
		home := newHome(t, "new", nil)
		testbed.Write(t, "/", home.SecretsFile(), "sk-quince")
		testbed.Write(t, "/", home.WorkerDatabase(), "pasted sk-quince")
		if damaged {
			testbed.Must(t, os.RemoveAll(home.Skills()))
		}
		restored, err := into(home).Run(t.Context(), bytes.NewReader(backup))
		if !damaged {
			testbed.Must(t, err, os.Chmod(restored.Kept, 0o400)) // as a careful owner might
		}
		testbed.Write(t, home.WardenData(), keptPrefix+"torn"+keptAsBackup, "sk-quince")
		if testbed.Must(t, err, ForgetKeys(home)); !damaged {
			kept, unread := os.ReadFile(restored.Kept)
			_, err = into(home).Run(t.Context(), bytes.NewReader(kept))
			testbed.Must(t, unread, err)
		}
		all := fmt.Sprint(files(t, home))
		testbed.Has(t, all, "new.sh")
		testbed.HasNot(t, all, "sk-quince")
	}
}

func TestASecondCutRepacksNothing(t *testing.T) {
	home := newHome(t, "new", nil)
	restored, err := into(home).Run(t.Context(), bytes.NewReader(packed(t, newHome(t, "old", nil))))
	testbed.Must(t, err, ForgetKeys(home))
	held, err := os.Open(restored.Kept) // so that no new file gets its number
	testbed.Must(t, err, ForgetKeys(home))
	defer held.Close()
	first, _ := held.Stat()
	if second, _ := os.Stat(restored.Kept); !os.SameFile(first, second) {
		t.Error("it was written again")
	} else if second.Mode() != 0o600 {
		t.Errorf("its mode is %v, which the doctor calls wrong", second.Mode())
	}
}

func TestNoLinkOfTheWorkersIsFollowed(t *testing.T) {
	testbed.NeedRoot(t)
	roots := testbed.Write(t, t.TempDir(), "shadow", "root's own")
	for name, plant := range map[string]func(path string) error{
		"a link":      func(path string) error { return os.Symlink(roots, path) },
		"a hard link": func(path string) error { return os.Link(roots, path) },
		"a pipe":      func(path string) error { return unix.Mkfifo(path, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := newHome(t, "new", nil)
			testbed.Must(t, os.Remove(home.WorkerDatabase()), plant(home.WorkerDatabase()))
			if name == "a hard link" {
				testbed.Must(t, os.Chown(home.WorkerData(), 60800, 60800))
			}
			testbed.Has(t, fmt.Sprint(Pack(t.Context(), home, io.Discard)), "so it is not read")

			restore := into(home)
			restore.Worker = Owner{60900, 60900}
			_, err := restore.Run(t.Context(), bytes.NewReader(packed(t, newHome(t, "old", nil))))
			content, _ := os.ReadFile(roots)
			if testbed.Must(t, err); string(content) != "root's own" || testbed.Owner(t, roots) != 0 || testbed.Owner(t, home.WorkerDatabase()) != 60900 {
				t.Errorf("root's file now holds %q, or an owner is wrong", content)
			}
		})
	}
}

func TestFilesThatChangeAreReadAgain(t *testing.T) {
	// A checkpoint moves the log into the database between the reading of the one and of the other.
	pictures := [][2]string{{"before", "empty"}, {"after", "empty"}, {"after", "log"}, {"after", "log"}}
	_, got, err := untilStill(func() (head, map[string][]byte, error) {
		next := pictures[0]
		pictures = pictures[1:]
		return head{}, map[string][]byte{"db": []byte(next[0]), "wal": []byte(next[1])}, nil
	})
	if testbed.Must(t, err); string(got["db"])+" "+string(got["wal"]) != "after log" {
		t.Errorf("it took %q", got)
	}
}

// changed returns a backup with another head, and more entries.
func changed(t testing.TB, backup []byte, edit func(*head), more ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	unzipped, _ := gzip.NewReader(bytes.NewReader(backup))
	from, to := tar.NewReader(unzipped), tar.NewWriter(zipped)
	for entry, err := from.Next(); err == nil; entry, err = from.Next() {
		content, _ := io.ReadAll(from)
		if h := (head{}); entry.Name == headName && edit != nil {
			json.Unmarshal(content, &h)
			edit(&h)
			content, _ = json.Marshal(h)
		}
		entry.Size = int64(len(content))
		to.WriteHeader(entry)
		to.Write(content)
	}
	for _, entry := range more {
		testbed.Must(t, to.WriteHeader(&entry))
	}
	to.Close()
	zipped.Close()
	return out.Bytes()
}

func TestABadArchiveChangesNothing(t *testing.T) {
	good := packed(t, newHome(t, "old", nil))
	with := func(entry tar.Header) []byte { return changed(t, good, nil, entry) }
	headed := func(edit func(*head)) []byte { return changed(t, good, edit) }
	flipped := bytes.Clone(good)
	flipped[len(good)-6]++
	home := newHome(t, "new", nil)
	before := files(t, home)
	for _, bad := range []struct {
		archive []byte
		reason  string
	}{
		{nil, "not a backup"},
		{[]byte("a letter to a friend"), "not a backup"},
		{good[:len(good)/2], "cut off"},
		{good[:len(good)-1], "cut off"},
		{flipped, "checksum"},
		{append(bytes.Clone(good), 'x'), "after its end"},
		{with(tar.Header{Name: "../escape"}), "leads out"},
		{with(tar.Header{Name: "/etc/cron.d/job"}), "leads out"},
		{with(tar.Header{Name: "etc/cron.d/job"}), "no part of a backup"},
		{with(tar.Header{Name: top.WardenState()}), "no part of a backup"},
		{with(tar.Header{Name: top.Skills() + "/other-1/skill.toml"}), "no part of a backup"},
		{with(tar.Header{Name: top.Mine() + "/link.sh", Typeflag: tar.TypeSymlink, Linkname: "/etc/shadow"}), "is a link"},
		{with(tar.Header{Name: top.JoinKeyFile(), Typeflag: tar.TypeFifo}), "a device or a pipe"},
		{with(tar.Header{Name: top.SecretsFile()}), "comes twice"},
		{with(tar.Header{Name: top.WorkerDatabase() + "-wal", Size: maxDatabase + 1}), "over the limit"},
		{with(tar.Header{Name: top.Skills() + "/sample-old/scripts/more.sh"}), "not as it was installed"},
		{headed(func(h *head) { h.Format++ }), "update first"},
		{headed(func(h *head) { h.Version = "99.0.0" }), "update first"},
		{headed(func(h *head) { h.State.Fences = []string{"srv"} }), "no full path"},
		{headed(func(h *head) { h.State.Ladder.Step = -1 }), "no step"},
		{headed(func(h *head) { h.State.Skills["sample"] = state.Skill{Installed: state.Copy{Folder: "sample-/../.."}} }), "none can have"},
	} {
		_, err := into(home).Run(t.Context(), bytes.NewReader(bad.archive))
		testbed.Has(t, fmt.Sprint(err), "nothing was changed", bad.reason)
		if diff := cmp.Diff(before, files(t, home)); diff != "" {
			t.Fatalf("%s:\n%s", bad.reason, diff)
		}
	}
}

func FuzzRead(f *testing.F) {
	unzipped, _ := gzip.NewReader(bytes.NewReader(packed(f, newHome(f, "old", nil))))
	seed, _ := io.ReadAll(unzipped)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, entries []byte) {
		var backup bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&backup, gzip.NoCompression)
		zipped.Write(entries)
		zipped.Close()
		read(&backup, func(name string, _ int64, _ io.Reader) error {
			if !filepath.IsLocal(name) || !manifests.Within(name, top.Config()) && !manifests.Within(name, top.Data()) {
				t.Errorf("%q was let through", name)
			}
			return nil
		})
	})
}
