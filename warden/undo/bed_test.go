package undo_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/undo"
)

// A bed is a tree, and a store for the runs that change it.
type bed struct {
	*testing.T
	top, tree string
	store     *undo.Store
	runner    chore.Runner
	// chore is the header of each script.
	chore manifests.Chore
	runs  int
}

func newBed(t *testing.T) *bed { return newBedIn(t, testbed.Folder(t)) }

func newBedIn(t *testing.T, top string) *bed {
	testbed.NeedRoot(t)
	release, err := testbed.Built()
	b := &bed{T: t, top: top, tree: top + "/tree",
		runner: chore.Runner{Release: release, Redactor: redact.New(), Progress: func(string) {}}}
	b.chore = manifests.Chore{Name: "test", Touches: []string{b.tree}, Reads: []string{top + "/signals"}, Shell: "/bin/bash",
		MaxFiles: manifests.DefaultMaxFiles, MaxBytes: manifests.DefaultMaxBytes, Timeout: 2 * time.Minute}
	testbed.Must(t, err, os.MkdirAll(b.tree, 0o755), os.MkdirAll(top+"/signals", 0o755))
	b.restart()
	return b
}

func (b *bed) restart() (interrupted []undo.Run) {
	store, interrupted, err := undo.Open(b.top + "/store")
	testbed.Must(b, err)
	b.store = store
	return interrupted
}

// tmpfs makes a folder the top of a filesystem of its own.
func tmpfs(t *testing.T, folder string) string {
	testbed.NeedRoot(t)
	testbed.Must(t, os.MkdirAll(folder, 0o755), unix.Mount("tmpfs", folder, "tmpfs", 0, "size=256m,mode=755"))
	t.Cleanup(func() { unix.Unmount(folder, unix.MNT_DETACH) })
	return folder
}

// shell acts in the tree as another program would.
func (b *bed) shell(script string) string {
	b.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir = b.tree
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// expect checks what a script prints, with any spacing.
func (b *bed) expect(script, want string) {
	b.Helper()
	if got := strings.Join(strings.Fields(b.shell(script)), " "); got != want {
		b.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (b *bed) job(script string) chore.Job {
	header := b.chore
	header.Script = fmt.Appendf(nil, "cd %s || exit\n%s\n", b.tree, script)
	return chore.Job{Chore: &chore.Chore{Chore: &header, Origin: chore.Owners}}
}

// A result is a run's outcome, and what was kept of it.
type result struct {
	chore.Outcome
	kept     undo.Run
	undoable bool
}

func (b *bed) try(script string) (r result, err error) {
	b.runs++
	keeper := b.store.Begin(b.runs, "test", b.chore.Touches)
	r.Outcome, err = b.runner.Run(b.Context(), b.job(script), keeper)
	if err == nil {
		r.kept, r.undoable, err = keeper.Finish(r.Changes.Files > 0)
	}
	return r, err
}

func (b *bed) run(script string) result {
	b.Helper()
	r, err := b.try(script)
	if err != nil || !r.Clean() {
		b.Fatalf("%s\nended with %v, %+v", script, err, r.Outcome)
	}
	return r
}

func neverClosed(string, bool) bool { return false }

func (b *bed) undo(run undo.Run) []undo.Left {
	b.Helper()
	left, err := b.store.Undo(run, undo.Undoing{Closed: neverClosed})
	testbed.Must(b, err)
	return left
}

// undoWhole checks that undoing leaves nothing out, and gives the tree that there was.
func (b *bed) undoWhole(run undo.Run, want snapshot) {
	b.Helper()
	if left := b.undo(run); len(left) > 0 {
		b.Errorf("undoing left %q", left)
	}
	want.check(b.T, b.tree, "after undoing")
	if _, kept := b.store.Run(run.Number); kept || slices.ContainsFunc(run.Vaults, exists) {
		b.Errorf("run %d is still kept", run.Number)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// A snapshot is all that undoing promises of each path in a tree.
type snapshot map[string]facts

type facts struct {
	Mode, UID, GID    uint32
	Modified          unix.Timespec
	Content, Extended string
	// Names are all of the file's, and Inode is zero for a folder, which may be made anew.
	Names []string
	Inode uint64
}

func take(t *testing.T, tree string) snapshot {
	t.Helper()
	all, names := snapshot{}, map[uint64][]string{}
	testbed.Must(t, filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var stat unix.Stat_t
		testbed.Must(t, unix.Lstat(path, &stat))
		found := facts{Mode: stat.Mode, UID: stat.Uid, GID: stat.Gid, Modified: stat.Mtim, Extended: extended(path)}
		if found.Content, _ = os.Readlink(path); entry.Type().IsRegular() {
			found.Content = content(t, path)
		}
		if !entry.IsDir() {
			found.Inode, names[stat.Ino] = stat.Ino, append(names[stat.Ino], path)
		}
		all[path] = found
		return nil
	}))
	for path, found := range all {
		found.Names = names[found.Inode]
		all[path] = found
	}
	return all
}

// content stands for a file's bytes, and for where its holes are.
func content(t *testing.T, path string) string {
	bytes, readError := os.ReadFile(path)
	file, err := os.Open(path)
	testbed.Must(t, readError, err)
	defer file.Close()
	text := fmt.Sprintf("%d bytes, %.6x, data at", len(bytes), sha256.Sum256(bytes))
	for end := int64(0); ; {
		start, err := file.Seek(end, unix.SEEK_DATA)
		if err != nil {
			return text
		}
		end, _ = file.Seek(start, unix.SEEK_HOLE)
		text += fmt.Sprintf(" %d-%d", start, end)
	}
}

func extended(path string) (text string) {
	buffer := make([]byte, 4096)
	size, _ := unix.Llistxattr(path, buffer)
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00")) {
		if size, err := unix.Lgetxattr(path, name, buffer); err == nil {
			text += fmt.Sprintf("%s=%x ", name, buffer[:size])
		}
	}
	return text
}

func (want snapshot) check(t *testing.T, tree, when string) {
	t.Helper()
	if difference := cmp.Diff(want, take(t, tree)); difference != "" {
		t.Errorf("%s, the tree differs (-was +is):\n%s", when, difference)
	}
}
