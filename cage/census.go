package cage

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// These limits are kept by looking, not by a control group, so that they hold for an ordinary
// user, and on any layout of control groups.

// inProc returns the path, for this process, of a file in the cage's /proc.
func (r *recorder) inProc(format string, values ...any) string {
	return handlePath(int(r.root.Fd())) + "/proc/" + fmt.Sprintf(format, values...)
}

func (r *recorder) processes() (ids []string) {
	for _, name := range names(r.inProc("")) {
		id, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if group, _ := unix.Getpgid(id); !r.Bare || group == r.group {
			ids = append(ids, name)
		}
	}
	return ids
}

func names(folder string) []string {
	file, _ := os.Open(folder)
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

func readStatus(process string) string {
	status, _ := os.ReadFile(process + "/status")
	return string(status)
}

// field returns one line's value in a process's status.
func field(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(line, " \tkB")
}

func amount(status, name string) int {
	value, _ := strconv.Atoi(field(status, name))
	return value
}

// census counts the cage's threads, and stops it if they hold too much memory.
func (r *recorder) census() {
	var threads, kibibytes int
	for _, process := range r.processes() {
		status := readStatus(r.inProc("%s", process))
		threads += amount(status, "Threads")
		kibibytes += amount(status, "RssAnon") + amount(status, "RssShmem") + amount(status, "VmSwap")
	}
	r.tasks = threads
	if kibibytes<<10 > MaxMemory {
		r.stop(stopped{Stop: TooMuchMemory})
	}
}

// fork lets a new process or thread start, within the limit. It has no argument to race with.
func (c *call) fork() error {
	if c.tasks >= MaxProcesses {
		c.census()
		if c.tasks >= MaxProcesses {
			return stopped{Stop: TooManyProcesses}
		}
	}
	c.tasks++
	return errGoAhead
}

// weigh brings the sizes of written files up to date, and stops the chore if they pass the cap.
func (r *recorder) weigh() {
	for path, change := range r.tally.live {
		if change.written {
			if file, err := r.inCage(path); err == nil {
				change.Bytes = max(r.tally.resize(&file.stat), space(&file.stat))
				file.close()
			}
		}
	}
	// A file can go on growing after its name is gone.
	for _, process := range r.processes() {
		for _, fd := range names(r.inProc("%s/fd", process)) {
			var stat unix.Statx_t
			if unix.Statx(unix.AT_FDCWD, r.inProc("%s/fd/%s", process, fd), 0, wanted, &stat) == nil {
				r.tally.resize(&stat)
			}
		}
	}
	if r.tally.bytes() > r.Limits.Bytes {
		r.stop(stopped{Stop: TooManyBytes})
	}
}
