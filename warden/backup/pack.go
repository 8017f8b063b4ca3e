package backup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/archive"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/disk"
	"aromba/warden/gate"
	"aromba/warden/integrity"
	"aromba/warden/state"
)

// Pack writes a backup of a home, whether or not it is running. It changes nothing there.
func Pack(ctx context.Context, home layout.Home, to io.Writer) error {
	var stat unix.Stat_t
	if err := unix.Lstat(home.WardenData(), &stat); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("nothing has been set up in %s; name the right home with --home", home)
	} else if err != nil || int(stat.Uid) != os.Geteuid() {
		// Root would follow the links of a user's home.
		return fmt.Errorf("only the user who started Aromba in %s may back it up; try again as that user, or with sudo", home)
	} else if isSwapping(home) {
		return errors.New("a restore has not ended here; start Aromba, which ends it, and try again")
	}
	h, files, err := untilStill(func() (head, map[string][]byte, error) { return look(home) })
	if err != nil {
		return err
	}
	h.Made = time.Now().UTC().Truncate(time.Second)
	encoded, err := json.Marshal(h)
	if err != nil {
		return err
	}
	packed := &packing{Writer: archive.NewQuickWriter(to)}
	err = packed.add(headName, int64(len(encoded)), bytes.NewReader(encoded))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = cmp.Or(err, packed.add(name, int64(len(files[name])), bytes.NewReader(files[name])))
	}
	for folder, kept := range h.copies() {
		if err == nil {
			err = packSkill(ctx, packed, home, folder, kept)
		}
	}
	if err != nil {
		return err
	}
	return packed.Close()
}

// A packing stops short of a backup that no restore would take.
type packing struct {
	archive.Writer
	entries int
	bytes   int64
}

func (p *packing) add(name string, size int64, content io.Reader) error {
	// tar gives a file a block for its header and whole blocks for its content, and ends with two.
	const block = 512
	p.entries, p.bytes = p.entries+1, p.bytes+block+(size+block-1)/block*block
	if p.entries > maxEntries || p.bytes+2*block > maxBytes {
		return fmt.Errorf(`%w; "aromba skill remove" makes room, and a skill with assets takes the most`, errTooLarge)
	}
	return p.Copy(name, 0o600, size, content)
}

// untilStill looks at all that can change until it gets the same twice running. That is how the files
// stood at one moment, as after a power cut, which SQLite's log and the seals are made for.
func untilStill(look func() (head, map[string][]byte, error)) (h head, files map[string][]byte, err error) {
	const tries, pause = 20, 50 * time.Millisecond
	for range tries {
		var again head
		var filesAgain map[string][]byte
		if h, files, err = look(); err == nil {
			again, filesAgain, err = look()
		}
		first, _ := json.Marshal(h)
		second, _ := json.Marshal(again)
		if err == nil && bytes.Equal(first, second) && maps.EqualFunc(files, filesAgain, bytes.Equal) {
			return h, files, nil
		}
		time.Sleep(pause)
	}
	if err == nil {
		err = errors.New("its files kept changing; try again when Aromba is less busy")
	}
	return h, nil, err
}

func look(home layout.Home) (h head, files map[string][]byte, err error) {
	saved, err := state.Load(home.WardenState())
	if err != nil {
		return h, nil, err
	}
	hosts, err := gate.Load(home.NetworkFile())
	if err != nil {
		return h, nil, err
	}
	h = head{Format: format, Version: wire.Version, State: leaving(saved)}
	h.Hosts = mergeHosts(hosts, nil, h.State.Pairing.Exists())
	wanted := maps.Clone(workersFiles)
	if h.State.Pairing.IsLocal() {
		maps.Copy(wanted, relaysFiles)
	}
	mine, _ := os.ReadDir(home.Mine())
	for _, entry := range mine {
		if name := filepath.Join(top.Mine(), entry.Name()); isChore(name) && limit(name, nil) > 0 {
			wanted[name] = manifests.MaxSize
		}
	}
	files = map[string][]byte{}
	if err := addApps(home, files); err != nil {
		return h, nil, err
	}
	for name, most := range wanted {
		if content, err := ReadPlain(in(home, name), most); err == nil {
			files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return h, nil, err
		}
	}
	return h, files, nil
}

// ReadPlain reads a file from a folder of another user's, who may have put anything in its place.
func ReadPlain(path string, most int64) ([]byte, error) {
	file, size, err := openPlain(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > most {
		return nil, fmt.Errorf("%s is over the limit of %d KiB; remove it, or make it smaller", path, most>>10)
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, most))
	return content.Bytes(), err
}

// openPlain follows no link, and waits for no pipe. A file of another owner than its folder's may be a hard link.
func openPlain(path string) (file *os.File, size int64, err error) {
	strange := fmt.Errorf("%s is a link, or not a file of its folder's owner, so it is not read; \"aromba doctor\" says what to do", path)
	file, own, err := disk.OpenRegular(path, unix.O_NOFOLLOW)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, disk.ErrIrregular) {
		return nil, 0, strange
	} else if err != nil {
		return nil, 0, err
	}
	if folder := (unix.Stat_t{}); unix.Stat(filepath.Dir(path), &folder) != nil || own.Uid != folder.Uid {
		file.Close()
		return nil, 0, strange
	}
	return file, own.Size, nil
}

func packSkill(ctx context.Context, packed *packing, home layout.Home, folder string, kept state.Copy) error {
	if err := checkSkill(ctx, in(home, folder), kept); err != nil {
		return fmt.Errorf("%w; try again, or if \"aromba doctor\" finds the same, remove that skill", err)
	}
	return fs.WalkDir(os.DirFS(string(home)), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, size, err := openPlain(in(home, name))
		if err != nil {
			return err
		}
		defer file.Close()
		return packed.add(name, size, file)
	})
}

func checkSkill(ctx context.Context, folder string, kept state.Copy) error {
	differences, err := integrity.InSkill(ctx, folder, kept.Sums)
	if len(differences) > 0 {
		return fmt.Errorf("the skill in %s is not as it was installed: %.120s", kept.Folder, differences[0])
	}
	return err
}
