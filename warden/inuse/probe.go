package inuse

import (
	"context"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
)

// A Probe says of one file after another whether anything has it open or mapped. The zero Probe is
// ready, and costs nothing until it is asked.
//
// It asks for a write lease, which the kernel grants only to a file's sole opener. That answer is of
// this very moment, by any of the file's names, and from any namespace. Only where a lease does not
// tell are the processes searched.
type Probe struct {
	open   map[ID]bool
	mapped map[mapping]bool
	// whole is set if the search saw every process. It is made anew once it is stale.
	whole bool
	stale time.Time
}

// A mapping goes by name, since the kernel's list has another device than stat on some filesystems.
type mapping struct {
	inode uint64
	name  string
}

// InUse takes a handle on a regular file, which may be of O_PATH. In doubt, a file is in use.
func (p *Probe) InUse(ctx context.Context, handle int) bool {
	var stat unix.Stat_t
	var filesystem unix.Statfs_t
	if unix.Fstat(handle, &stat) != nil || unix.Fstatfs(handle, &filesystem) != nil {
		return true
	}
	self := disk.HandlePath(handle)
	var refusal error = unix.EINVAL
	// A file server's leases are its own to grant, and it may refuse one for an idle file.
	if kind := uint32(filesystem.Type); kind != unix.NFS_SUPER_MAGIC && kind != unix.SMB2_SUPER_MAGIC && kind != unix.CIFS_SUPER_MAGIC {
		refusal = lease(self)
	}
	// On an overlay, a mapping holds only the file underneath.
	if refusal == unix.EAGAIN || refusal == nil && filesystem.Type != unix.OVERLAYFS_SUPER_MAGIC {
		return refusal != nil
	}
	if time.Now().After(p.stale) {
		p.search(ctx, handle)
	}
	name, _ := os.Readlink(self)
	return p.open[ID{stat.Dev, stat.Ino}] || p.mapped[mapping{stat.Ino, path.Base(name)}] || refusal != nil && !p.whole
}

// lease gives its lease straight back, since whoever opens the file meanwhile has to wait.
func lease(name string) error {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_WRLCK); err == nil {
		unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return err
}

// search passes over the caller's own handle.
func (p *Probe) search(ctx context.Context, handle int) {
	started := time.Now()
	p.open, p.mapped = map[ID]bool{}, map[mapping]bool{}
	p.whole = Each(ctx, func(file File) {
		if file.Process != os.Getpid() || file.descriptor != strconv.Itoa(handle) {
			p.open[file.ID] = true
		}
	}) == nil
	processes, _ := Processes()
	for _, process := range processes {
		maps, _ := os.ReadFile(inProc(process, "maps"))
		for line := range strings.Lines(string(maps)) {
			if head, name, isFile := strings.Cut(line, " /"); isFile {
				fields := strings.Fields(head)
				inode, _ := strconv.ParseUint(fields[len(fields)-1], 10, 64)
				name = strings.ReplaceAll(strings.TrimSuffix(name, "\n"), `\012`, "\n")
				p.mapped[mapping{inode, path.Base(name)}] = true
			}
		}
	}
	// So that searching takes at most a fifth of the time.
	p.stale = time.Now().Add(max(time.Second, 4*time.Since(started)))
}
