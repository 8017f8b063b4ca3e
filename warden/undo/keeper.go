package undo

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/manifests"
)

// A Keeper saves the originals of one run. It keeps no log until the run changes something.
type Keeper struct {
	store *Store
	run   Run
	// vaultOf gives the number of the vault for each of the run's touches, and vaults their handles.
	vaultOf, vaults []int

	log   *os.File
	size  int64
	slots int
	// syncing is how long the run has waited for its log to reach the disk.
	syncing time.Duration
	syncDue atomic.Bool

	files   map[id]progress
	parent  *handle // the last folder used, since changes come in runs
	folder  string
	writers writers
}

const syncPatience, syncDelay = 100 * time.Millisecond, 20 * time.Millisecond

// progress is how much of a file has been saved.
type progress int

const (
	untouched progress = iota
	timesNoted
	copied
	runsOwn // the run made it, so there is nothing to save
)

var _ cage.Keeper = (*Keeper)(nil)

func (s *Store) Begin(number int, chore string, touches []string) *Keeper {
	// Longest first, so that a path's touch is the first that holds it.
	touches = slices.SortedFunc(slices.Values(touches), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, touch := range touches {
		// The cage can hide only what is there when it starts. A failure shows at the first change.
		if vaults, err := s.vaultsFor(touch); err == nil && manifests.Within(vaults, touch) {
			folder, _ := openVaults(vaults, true)
			folder.close()
		}
	}
	return &Keeper{store: s, run: Run{Number: number, Chore: chore, Started: time.Now(), Uptime: s.up(), Touches: touches}, files: map[id]progress{}}
}

// Rebuilds sets [Run.Rebuilds].
func (k *Keeper) Rebuilds(does bool) { k.run.Rebuilds = does }

func (k *Keeper) start() error {
	// Another instance may keep its vaults in the same folder.
	name := fmt.Sprintf("%d-%s", k.run.Number, rand.Text()[:8])
	for _, touch := range k.run.Touches {
		vaults, err := k.store.vaultsFor(touch)
		if err != nil {
			k.vaultOf = append(k.vaultOf, -1) // it is not there, so the run was not given it
			continue
		}
		if vault := filepath.Join(vaults, name); !slices.Contains(k.run.Vaults, vault) {
			k.run.Vaults, k.vaults = append(k.run.Vaults, vault), append(k.vaults, -1)
		}
		k.vaultOf = append(k.vaultOf, slices.Index(k.run.Vaults, filepath.Join(vaults, name)))
	}
	if err := os.Mkdir(k.store.file(k.run.Number, ""), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(k.store.file(k.run.Number, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	k.log, k.writers.path = log, k.store.file(k.run.Number, sharedFile)
	return errors.Join(k.store.save(&k.run), layout.SyncFolder(k.store.folder))
}

// Tick is called each second of a run. The log's time then says when the run was last alive.
func (k *Keeper) Tick() {
	if k.log != nil {
		unix.Futimes(int(k.log.Fd()), nil)
		k.writers.collect(100 * time.Millisecond)
	}
}

// Finish seals the run, and reports whether it left anything to undo.
func (k *Keeper) Finish(changed bool) (run Run, undoable bool, err error) {
	k.Tick()
	// The watch outlasts the stamping, so that no write falls between the two.
	defer k.writers.close()
	k.parent.close()
	for _, vault := range k.vaults {
		unix.Close(vault)
	}
	for _, touch := range k.run.Touches {
		defer removeVaults(filepath.Join(touch, layout.VaultName))
	}
	if k.log == nil {
		return k.run, false, nil
	}
	err = errors.Join(k.log.Sync(), k.log.Close())
	if !changed {
		return k.run, false, k.store.Free(k.run)
	}
	err = errors.Join(err, k.store.seal(&k.run))
	return k.run, true, err
}

// unsaved keeps a failure to save from passing for the chore's own error.
func unsaved(path string, err error) error { return fmt.Errorf("%s could not be saved: %v", path, err) }

var errSwapped = errors.New("another program moved it during the run")

func (k *Keeper) identify(path string, inode uint64) (id, error) {
	if k.log == nil {
		if err := k.start(); err != nil {
			return id{}, err
		}
	}
	touch := slices.IndexFunc(k.run.Touches, func(touch string) bool { return manifests.Within(path, touch) })
	if touch < 0 || k.vaultOf[touch] < 0 {
		return id{}, errSwapped
	}
	return id{k.vaultOf[touch], inode}, nil
}

// write adds records to the log. Each is written before its change, which is all that a crash of
// the Warden needs. For a power cut they are synced too: first in a small run, and soon after in a
// large one.
func (k *Keeper) write(records ...record) error {
	var lines []byte
	for _, record := range records {
		lines = appendLine(lines, record)
	}
	if _, err := k.log.Write(lines); err != nil {
		return errors.Join(err, k.log.Truncate(k.size))
	}
	k.size += int64(len(lines))
	// Unlike a removal, an edit destroys, so its record is always on disk first.
	if now := time.Now(); k.syncing < syncPatience || records[0].Kind == edited {
		defer func() { k.syncing += time.Since(now) }()
		return k.log.Sync()
	}
	if !k.syncDue.Swap(true) {
		time.AfterFunc(syncDelay, func() {
			k.syncDue.Store(false)
			k.log.Sync()
		})
	}
	return nil
}

// announce makes a change after its records are in the log, and takes them back if it fails.
func (k *Keeper) announce(change func() error, records ...record) error {
	before := k.size
	if err := k.write(records...); err != nil {
		return unsaved(string(records[0].Path), err)
	}
	failure := change()
	if failure != nil {
		k.size = before
		if k.log.Truncate(before) != nil {
			return unsaved(string(records[0].Path), errors.New("the log could not be mended"))
		}
	}
	return failure
}

// note records a file's times, if this is the first that the run does to it.
func (k *Keeper) note(path string, file id, h *handle) error {
	if k.files[file] != untouched {
		return nil
	}
	k.files[file] = timesNoted
	return k.write(record{Kind: noted, Path: []byte(path), id: file, Bytes: h.stat.Size, Times: []unix.Timespec{h.stat.Atim, h.stat.Mtim}})
}

// object opens the file that the recorder found, as the machine sees it, and notes its times.
func (k *Keeper) object(entry cage.Entry) (h *handle, file id, err error) {
	if file, err = k.identify(entry.Path, entry.Inode); err == nil {
		h, err = open(entry.Path)
	}
	if err == nil && h.stat.Ino != entry.Inode {
		err = errSwapped
	}
	if err == nil {
		err = k.note(entry.Path, file, h)
	}
	if err != nil {
		h.close()
		return nil, file, unsaved(entry.Path, err)
	}
	return h, file, nil
}

// enter makes k.parent the folder that holds an entry.
func (k *Keeper) enter(entry cage.Entry) (file id, name string, err error) {
	folder, name := filepath.Split(entry.Path)
	if k.parent == nil || k.folder != folder || k.parent.stat.Ino != entry.Parent {
		k.leave()
		if k.parent, _, err = k.object(cage.Entry{Path: filepath.Clean(folder), Inode: entry.Parent}); err != nil {
			return file, name, err
		}
		k.folder = folder
	}
	file, err = k.identify(entry.Path, entry.Inode)
	return file, name, err
}

func (k *Keeper) leave() {
	k.parent.close()
	k.parent = nil
}

// slot gives a record a new name in the vault of its filesystem, and returns that vault.
func (k *Keeper) slot(r *record) (vault int, err error) {
	if k.vaults[r.Vault] < 0 {
		k.vaults[r.Vault], err = openVault(k.run.Vaults[r.Vault], true)
	}
	k.slots++
	r.Slot = k.slots
	return k.vaults[r.Vault], err
}
