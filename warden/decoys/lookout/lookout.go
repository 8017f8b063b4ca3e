// Package lookout names whoever opens a decoy.
//
// The kernel holds an opener until it is let through, which is the only way to catch a short
// process. So the lookout is a process of its own, in its own session, that waits for nothing else: a
// Warden that is suspended or busy delays nobody. When the lookout ends, the kernel lets all through.
package lookout

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// An Opening is one open of a watched file.
type Opening struct {
	// Path, Size and Modified are the file's, at that moment.
	Path           string
	Size, Modified int64
	// Program is empty if the opener could not be identified.
	Program string
	// ByAromba is set for the Warden, and if it started the opener or one of its ancestors, itself or as a unit.
	ByAromba bool
}

const (
	// Ready is the lookout's first line. Any other says why it cannot watch.
	Ready       = "ready\n"
	lineFormat  = "%q %d %d %q %t\n"
	firstHandle = 3
	// backlog is how many openings of each sort wait for a Warden that is not listening.
	backlog = 64
)

// Parse reads one of the lookout's further lines.
func Parse(line string) (o Opening, err error) {
	_, err = fmt.Sscanf(line, lineFormat, &o.Path, &o.Size, &o.Modified, &o.Program, &o.ByAromba)
	return o, err
}

// Keep watches the files whose handles this process was given, until its standard input ends.
func Keep(warden, handles int) error {
	group, err := unix.FanotifyInit(unix.FAN_CLASS_CONTENT|unix.FAN_CLOEXEC, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC)
	if err == unix.EMFILE {
		return errors.New("too many programs use fanotify; raise fs.fanotify.max_user_groups, and start Aromba again")
	}
	for handle := firstHandle; err == nil && handle < firstHandle+handles; handle++ {
		err = unix.FanotifyMark(group, unix.FAN_MARK_ADD, unix.FAN_OPEN_PERM, unix.AT_FDCWD, handlePath(handle))
		unix.Close(handle) // which would keep its filesystem from being unmounted
	}
	if err != nil {
		return fmt.Errorf("fanotify is not to be had here: %w", err)
	}
	fmt.Print(Ready)
	// Apart, so that a backup cannot crowd out what matters.
	grave, harmless := make(chan Opening, backlog), make(chan Opening, backlog)
	go func() {
		for {
			var o Opening
			select {
			case o = <-grave:
			case o = <-harmless:
			}
			fmt.Printf(lineFormat, o.Path, o.Size, o.Modified, o.Program, o.ByAromba)
		}
	}()
	go answer(group, warden, func(o Opening) {
		queue := harmless
		if o.ByAromba || o.Program == "" {
			queue = grave
		}
		select {
		case queue <- o:
		default:
		}
	})
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// answer lets every opener through, once it has been looked at.
func answer(group, warden int, saw func(Opening)) {
	var event unix.FanotifyEventMetadata
	for {
		// An error is about one event, which the kernel has then answered itself.
		if _, err := unix.Read(group, bytesOf(&event)); err != nil || event.Fd < 0 {
			continue
		}
		var stat unix.Stat_t
		unix.Fstat(int(event.Fd), &stat)
		o := Opening{Size: stat.Size, Modified: stat.Mtim.Sec}
		o.Path, _ = os.Readlink(handlePath(int(event.Fd)))
		o.Program, o.ByAromba = identify(int(event.Pid), warden)
		saw(o)
		unix.Write(group, bytesOf(&unix.FanotifyResponse{Fd: event.Fd, Response: unix.FAN_ALLOW}))
		unix.Close(int(event.Fd))
	}
}

func bytesOf[Struct any](value *Struct) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func handlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// identify goes by ancestry, since a process chooses its own name. An orphan in a cell or a cage
// passes to that one's first process, and an orphan of a command is still in the command's session.
func identify(opener, warden int) (program string, byAromba bool) {
	// An ancestor that ends during the walk hands its children on, so a second walk gets through.
	for range 5 {
		own, known := look(opener)
		if byAromba, known = descends(own.parent, warden, known); known {
			inSession, _ := descends(own.session, warden, true)
			// A kernel thread has no program.
			return cmp.Or(programOf(opener), own.name), opener == warden || byAromba || inSession || inUnitOf(opener, warden)
		}
	}
	return "", false
}

func programOf(id int) string {
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", id))
	return strings.TrimSuffix(program, " (deleted)")
}

// inUnitOf reports whether a process is in a unit that the Warden has systemd run. Those lie beside the
// Warden's own, where no user can put one of the same name.
func inUnitOf(opener, warden int) bool {
	groups := groupsOf(opener)
	return slices.ContainsFunc(groupsOf(warden), func(group string) bool {
		slice, installed := strings.CutSuffix(group, "/"+layout.WardenUnit)
		return installed && slices.ContainsFunc([]string{layout.WorkerUnit, layout.RelayUnit, layout.DashboardUnit}, func(unit string) bool {
			return slices.Contains(groups, slice+"/"+unit)
		})
	})
}

// groupsOf returns a process's control group in each hierarchy.
func groupsOf(id int) []string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", id))
	return strings.Split(string(groups), "\n")
}

// descends reports whether a process is the Warden or comes from it, and whether that could be told.
// What the Warden's own apt-get starts is the server's: packages' scripts and hooks search and back up /etc.
func descends(id, warden int, known bool) (bool, bool) {
	for known && id != 0 && id != warden {
		var p process
		if p, known = look(id); p.parent == warden && programOf(id) == "/usr/bin/apt-get" {
			return false, true
		}
		id = p.parent
	}
	return id == warden, known
}

type process struct {
	name            string
	parent, session int
}

// look fails for the number zero, which the kernel gives to a process outside this PID namespace.
func look(id int) (p process, found bool) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	for line := range strings.Lines(string(status)) {
		key, values, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":\t")
		first, _, _ := strings.Cut(values, "\t")
		switch key {
		case "Name":
			p.name = "[" + values + "]"
		case "PPid":
			p.parent, _ = strconv.Atoi(first)
		case "NSsid":
			p.session, _ = strconv.Atoi(first)
		}
	}
	return p, err == nil
}
