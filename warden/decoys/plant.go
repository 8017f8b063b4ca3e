package decoys

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/warden/disk"
)

// Plant makes new decoys under a home. It leaves out one that has no fit place.
func Plant(home layout.Home) (planted Set) {
	for _, kind := range kinds(home) {
		for _, place := range kind.under {
			if decoy, err := kind.plant(place); err == nil {
				planted = append(planted, decoy)
				break
			}
		}
	}
	return planted
}

func (k kind) plant(place string) (decoy Decoy, err error) {
	const day = 24 * time.Hour
	decoy = Decoy{What: k.what, Tag: newTag(), Size: int64(len(k.content)), Modified: time.Now().Add(-30*day - rand.N(300*day)).Unix()}
	decoy.Path = path.Join(place, k.folder, fmt.Sprintf(k.name, decoy.Tag))
	if inWorkTree(decoy.Path) {
		return decoy, errors.New("it would be committed")
	}
	defer func() {
		if err != nil {
			Set{decoy}.Remove()
		}
	}()
	above, err := disk.OpenPlain(unix.AT_FDCWD, path.Dir(place), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return decoy, err
	}
	defer unix.Close(above)
	var owner unix.Stat_t // root
	outer, err := decoy.enter(above, place, 0o755, &owner)
	if err != nil {
		return decoy, err
	}
	defer outer.Close()
	if k.personal {
		unix.Fstat(int(outer.Fd()), &owner)
	}
	folder, err := decoy.enter(int(outer.Fd()), path.Dir(decoy.Path), k.mode, &owner)
	if err != nil {
		return decoy, err
	}
	defer folder.Close()
	return decoy, decoy.write(int(folder.Fd()), k.content, &owner)
}

// enter opens a folder through its parent, and makes it first if it is missing.
func (d *Decoy) enter(parent int, name string, mode uint32, owner *unix.Stat_t) (*os.File, error) {
	made := unix.Mkdirat(parent, path.Base(name), mode) == nil
	if made {
		d.Made = append(d.Made, name)
	}
	fd, err := disk.OpenFolder(parent, path.Base(name))
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), name)
	// The parent's owner could have swapped it for a folder of root's, to be given that.
	if names, _ := folder.Readdirnames(1); made && len(names) == 0 {
		if err := folder.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			folder.Close()
			return nil, err
		}
	}
	return folder, nil
}

func (d Decoy) write(folder int, content string, owner *unix.Stat_t) error {
	name := path.Base(d.Path)
	fd, err := unix.Openat(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file, then := os.NewFile(uintptr(fd), d.Path), unix.Timeval{Sec: d.Modified}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Chown(int(owner.Uid), int(owner.Gid)), unix.Futimes(fd, []unix.Timeval{then, then}), file.Sync(), file.Close()); err != nil {
		unix.Unlinkat(folder, name, 0)
	}
	return err
}

// inWorkTree reports whether a path is in a git work tree.
func inWorkTree(name string) bool {
	for name != "/" {
		name = path.Dir(name)
		if _, err := os.Lstat(path.Join(name, ".git")); err == nil {
			return true
		}
	}
	return false
}

// Remove removes the decoys, and the folders made for them that then are empty. A file that has
// become someone else's stays.
func (s Set) Remove() (err error) {
	for _, decoy := range s {
		err = errors.Join(err, inParent(decoy.Path, func(folder int, name string) error {
			if !decoy.isAt(folder, name) {
				return nil
			}
			return unix.Unlinkat(folder, name, 0)
		}))
		for _, made := range slices.Backward(decoy.Made) {
			err = errors.Join(err, inParent(made, func(folder int, name string) error { return unix.Unlinkat(folder, name, unix.AT_REMOVEDIR) }))
		}
	}
	return err
}

// inParent removes something through its folder. What has gone, or is now another's, is no failure.
func inParent(name string, remove func(folder int, name string) error) error {
	folder, err := disk.OpenPlain(unix.AT_FDCWD, path.Dir(name), unix.O_PATH|unix.O_DIRECTORY)
	if err == nil {
		defer unix.Close(folder)
		err = remove(folder, path.Base(name))
	}
	if slices.Contains([]error{nil, unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENOTEMPTY, unix.EBUSY}, err) {
		return nil
	}
	return fmt.Errorf("%s cannot be removed (%w); remove it yourself", name, err)
}
