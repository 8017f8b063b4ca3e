package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/backup"
	"aromba/warden/gate"
)

// mostEntries bounds the look into a folder that the Worker can fill.
const mostEntries = 10_000

func (p *Patient) programs(context.Context) (faults findings) {
	fix := "make build"
	if p.installed() {
		fix = freshInstall
	}
	for _, part := range []string{p.Release.Warden(), p.Release.Worker(), p.Release.Relay(), p.Release.Dashboard(), p.Release.Shim(), p.Release.Lookout(), p.Release.Skills()} {
		if info, err := os.Stat(part); err != nil || info.Mode()&0o111 != 0o111 {
			faults = append(faults, wrong(filepath.Base(part)+" is missing from the release, or not every user may run it.", fix)...)
		}
	}
	return or(faults, sound("The release is whole."))
}

func (p *Patient) users(context.Context) (faults findings) {
	if !isRoot() {
		return note("You stand in for root: the Worker has no user of its own, and there are no decoys.", "sudo aromba install")
	} else if !p.installed() {
		return sound("The Worker has a user of its own.")
	}
	var taken []string
	for _, name := range []string{layout.WorkerUser, layout.RelayUser, layout.DashboardUser} {
		found, err := user.Lookup(name)
		if err != nil {
			faults = append(faults, wrong("There is no user "+name+".", reinstall)...)
			continue
		}
		groups, _ := found.GroupIds()
		if apps, err := user.LookupGroup(layout.AppsGroup); err == nil && name == layout.DashboardUser {
			groups = slices.DeleteFunc(groups, func(gid string) bool { return gid == apps.Gid })
		}
		if found.Uid == "0" || slices.Contains(taken, found.Uid) {
			faults = append(faults, wrong("The user "+name+" shares its number with root, or with another of Aromba's.", "userdel --force "+name, reinstall)...)
		} else if len(groups) > 1 || found.Gid == "0" {
			faults = append(faults, wrong("The user "+name+" is in a group that is not its own.", reinstall)...)
		}
		taken = append(taken, found.Uid)
	}
	return or(faults, sound("Each process has a user of its own, in no other group."))
}

func (p *Patient) files(context.Context) (faults findings) {
	if _, absent := user.Lookup(layout.WorkerUser); absent != nil && p.installed() {
		return skipped("The Worker has no user to own its files.")
	} else if p.Exposed {
		faults = wrong("Another user can change the home, or a folder above it, so Aromba will not start there.",
			fmt.Sprintf("chown 0 %s && chmod go-w %[1]s", p.shown(string(p.Home))), "namei -l "+p.shown(string(p.Home)))
	}
	for _, folder := range p.Folders {
		faults = append(faults, p.folder(folder)...)
	}
	return or(faults, sound("Aromba's folders and files have the right owners and modes."))
}

func (p *Patient) folder(want Place) findings {
	path := p.shown(want.Path)
	info, err := os.Lstat(want.Path)
	switch {
	case err != nil && (want.Path == p.Home.RelayConfig() || want.Path == p.Home.RelayData() || p.find().warden == 0):
		return nil // it is made when it is needed
	case err != nil:
		return wrong(path+" is gone.", p.restart()...)
	case !info.IsDir():
		return wrong(path+" is a link or a file, where a folder belongs.", fmt.Sprintf("mv %s %[1]s.stray", path))
	}
	faults := p.contents(want)
	has, wanted := octal(info.Mode()&(fs.ModePerm|want.Mode)), octal(want.Mode)
	if uid, gid := ownerOf(info); uid != want.UID || gid != want.GID || has != wanted {
		faults = append(wrong(fmt.Sprintf("%s is %d:%d with mode %s, and should be %d:%d with mode %s.", path, uid, gid, has, want.UID, want.GID, wanted),
			fmt.Sprintf("chown %d:%d %s && chmod %s %[3]s", want.UID, want.GID, path, wanted)), faults...)
	}
	return faults
}

func octal(mode fs.FileMode) string {
	if mode&fs.ModeSetgid != 0 {
		return fmt.Sprintf("2%03o", mode.Perm())
	}
	return fmt.Sprintf("%o", mode.Perm())
}

// contents names no file, since a Worker could spell anything in a name.
func (p *Patient) contents(want Place) (faults findings) {
	if want.Path == p.Home.AppManifests() {
		return nil // its files are the dashboard's as well as root's, and are judged as they are applied
	}
	folder, err := os.Open(want.Path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.Readdir(mostEntries)
	isChilds := slices.Contains([]string{p.Home.WorkerConfig(), p.Home.WorkerData(), p.Home.RelayConfig(), p.Home.RelayData()}, want.Path)
	fileMode := want.Mode &^ 0o111
	var strange, misowned, open bool
	for _, entry := range entries {
		uid, gid := ownerOf(entry)
		if isFile := entry.Mode().IsRegular(); isFile || isChilds && entry.IsDir() {
			misowned = misowned || uid != want.UID || gid != want.GID && fileMode == 0o640
			open = open || isFile && (entry.Mode().Perm()&^fileMode != 0 || entry.Mode()&0o600 != 0o600)
		} else {
			strange = strange || isChilds
		}
	}
	path := p.shown(want.Path)
	chown := fmt.Sprintf("find %s -maxdepth 1 -type f -exec chown %d:%d {} +", path, want.UID, want.GID)
	inside := func(command string) string { return fmt.Sprintf("(cd %s && %s)", path, command) }
	as := ""
	if isChilds && isRoot() {
		// As its own user, so that a link which it slips in leads root nowhere.
		chown, as = fmt.Sprintf("chown -hR %d:%d %s", want.UID, want.GID, path), fmt.Sprintf("setpriv --reuid %d --regid %d --clear-groups ", want.UID, want.GID)
	}
	if misowned {
		faults = append(faults, wrong(path+" holds files of another owner.", chown)...)
	}
	if open {
		faults = append(faults, wrong(fmt.Sprintf("%s holds files whose mode is not %o.", path, fileMode), inside(fmt.Sprintf("%sfind . -maxdepth 1 -type f -exec chmod %o {} +", as, fileMode)))...)
	}
	if strange {
		faults = append(faults, wrong(path+" holds a link, a pipe or a device, which Aromba never makes there. Its process may have been taken over.",
			inside(as+"find . -maxdepth 1 ! -type f ! -type d -delete"))...)
	}
	return faults
}

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// data looks at the files without which the Warden or the Worker does not start.
func (p *Patient) data(context.Context) (faults findings) {
	damaged := func(path, loses string) {
		faults = append(faults, wrong(fmt.Sprintf(`%s is damaged. "aromba restore" replaces it from a backup. Setting it aside loses %s.`, p.shown(path), loses),
			p.whileStopped(p.setAside(p.shown(path)+"*"))...)...)
	}
	if _, err := p.state(); err != nil {
		damaged(p.Home.WardenState(), "the fences, the PIN, the pairing and the installed skills")
	}
	if _, err := gate.Load(p.Home.NetworkFile()); err != nil {
		damaged(p.Home.NetworkFile(), "the hosts of the model, a remote relay and the web tool")
	}
	const mostSecrets = 64 << 10
	if content, err := backup.ReadPlain(p.Home.SecretsFile(), mostSecrets); err == nil && toml.Unmarshal(content, &wire.Models{}) != nil {
		damaged(p.Home.SecretsFile(), "the model and its key")
	}
	if !mayBeDatabase(p.Home.WorkerDatabase()) {
		damaged(p.Home.WorkerDatabase(), "the notes, the history and the skills' state")
	}
	return or(faults, sound("The state, the hosts and the Worker's files can be read."))
}

// mayBeDatabase goes by the first bytes, since root does not parse what a Worker has written.
func mayBeDatabase(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return true
	}
	defer file.Close()
	const magic = "SQLite format 3\x00"
	start := make([]byte, len(magic))
	length, err := file.ReadAt(start, 0)
	return length == 0 || (err == nil || errors.Is(err, io.EOF)) && bytes.Equal(start, []byte(magic))
}

// present spells those of some paths that exist.
func (p *Patient) present(paths ...string) string {
	var shown []string
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			shown = append(shown, p.shown(path))
		}
	}
	return strings.Join(shown, " ")
}

// setAside is a command that moves files to where no skill or chore can read them.
func (p *Patient) setAside(paths string) string {
	return fmt.Sprintf(`mv %s "$(mktemp -d %s/damaged-XXXX)"`, paths, p.shown(p.Home.WardenData()))
}

func (p *Patient) sockets(context.Context) (faults findings) {
	running := p.find()
	if running.warden == 0 {
		return skipped("Aromba is not running.")
	}
	for _, want := range p.Sockets {
		info, err := os.Lstat(want.Path)
		if err != nil && running.relay == 0 && (want.Path == p.Home.RelayForRoot() || want.Path == p.Home.RelayForLinks()) {
			continue
		} else if err != nil || info.Mode().Type() != fs.ModeSocket {
			faults = append(faults, wrong(p.shown(want.Path)+" is gone.", p.restart()...)...)
		} else if uid, gid := ownerOf(info); uid != want.UID || gid != want.GID || info.Mode().Perm() != want.Mode {
			faults = append(faults, wrong(fmt.Sprintf("%s is %d:%d with mode %o, and should be %d:%d with mode %o.",
				p.shown(want.Path), uid, gid, info.Mode().Perm(), want.UID, want.GID, want.Mode), p.restart()...)...)
		}
	}
	return or(faults, sound("Each socket is open to its own caller alone."))
}
