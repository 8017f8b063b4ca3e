package host

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"
)

// wasi is WASI preview 1 for a process that has a clock, random numbers and a log. It is our own,
// not wazero's, so that it holds no state, leads to no file, and never outlasts a deadline.
//
// The functions for files and sockets are here because runtimes import them whether or not the
// program uses them.
var wasi = map[string]hostFunction{
	"args_get":          {"i32 i32", "i32", answer(success)},
	"args_sizes_get":    {"i32 i32", "i32", (*run).noStrings},
	"environ_get":       {"i32 i32", "i32", answer(success)},
	"environ_sizes_get": {"i32 i32", "i32", (*run).noStrings},
	"clock_res_get":     {"i32 i32", "i32", (*run).clockResolution},
	"clock_time_get":    {"i32 i64 i32", "i32", (*run).clockTime},
	"fd_fdstat_get":     {"i32 i32", "i32", (*run).describeStream},
	"fd_write":          {"i32 i32 i32 i32", "i32", (*run).write},
	"poll_oneoff":       {"i32 i32 i32 i32", "i32", (*run).poll},
	"proc_exit":         {"i32", "", (*run).exit},
	"random_get":        {"i32 i32", "i32", (*run).random},
	"sched_yield":       {"", "i32", answer(success)},

	"fd_advise":               absent("i32 i64 i64 i32"),
	"fd_allocate":             absent("i32 i64 i64"),
	"fd_close":                absent("i32"),
	"fd_datasync":             absent("i32"),
	"fd_fdstat_set_flags":     absent("i32 i32"),
	"fd_fdstat_set_rights":    absent("i32 i64 i64"),
	"fd_filestat_get":         absent("i32 i32"),
	"fd_filestat_set_size":    absent("i32 i64"),
	"fd_filestat_set_times":   absent("i32 i64 i64 i32"),
	"fd_pread":                absent("i32 i32 i32 i64 i32"),
	"fd_prestat_dir_name":     absent("i32 i32 i32"),
	"fd_prestat_get":          absent("i32 i32"),
	"fd_pwrite":               absent("i32 i32 i32 i64 i32"),
	"fd_read":                 absent("i32 i32 i32 i32"),
	"fd_readdir":              absent("i32 i32 i32 i64 i32"),
	"fd_renumber":             absent("i32 i32"),
	"fd_seek":                 absent("i32 i64 i32 i32"),
	"fd_sync":                 absent("i32"),
	"fd_tell":                 absent("i32 i32"),
	"path_create_directory":   absent("i32 i32 i32"),
	"path_filestat_get":       absent("i32 i32 i32 i32 i32"),
	"path_filestat_set_times": absent("i32 i32 i32 i32 i64 i64 i32"),
	"path_link":               absent("i32 i32 i32 i32 i32 i32 i32"),
	"path_open":               absent("i32 i32 i32 i32 i32 i64 i64 i32 i32"),
	"path_readlink":           absent("i32 i32 i32 i32 i32 i32"),
	"path_remove_directory":   absent("i32 i32 i32"),
	"path_rename":             absent("i32 i32 i32 i32 i32 i32"),
	"path_symlink":            absent("i32 i32 i32 i32 i32"),
	"path_unlink_file":        absent("i32 i32 i32"),
	"proc_raise":              absent("i32"),
	"sock_accept":             absent("i32 i32 i32"),
	"sock_recv":               absent("i32 i32 i32 i32 i32 i32"),
	"sock_send":               absent("i32 i32 i32 i32 i32"),
	"sock_shutdown":           absent("i32 i32"),
}

// WASI's numbers for errors and clocks.
const (
	success       = 0
	badDescriptor = 8
	invalid       = 28

	wallClock      = 0
	monotonicClock = 1
)

// maxVector caps the buffers in one write and the subscriptions in one poll, as Linux does.
const maxVector = 1024

var (
	little = binary.LittleEndian
	// monotonicStart is earlier than every snapshot, so a module's clock never runs backward.
	monotonicStart = time.Now()
)

func answer(errno uint32) func(*run, []uint64) uint32 {
	return func(*run, []uint64) uint32 { return errno }
}

func absent(parameters string) hostFunction {
	return hostFunction{parameters, "i32", answer(badDescriptor)}
}

func isLog(descriptor uint64) bool { return descriptor == 1 || descriptor == 2 }

func now(clock uint64) (nanoseconds uint64, known bool) {
	if clock == wallClock {
		return uint64(time.Now().UnixNano()), true
	}
	return uint64(time.Since(monotonicStart)), clock == monotonicClock
}

func (r *run) noStrings(arguments []uint64) uint32 {
	clear(r.bytes(arguments[0], 4))
	clear(r.bytes(arguments[1], 4))
	return success
}

func (r *run) clockResolution(arguments []uint64) uint32 {
	if _, known := now(arguments[0]); !known {
		return invalid
	}
	little.PutUint64(r.bytes(arguments[1], 8), 1)
	return success
}

func (r *run) clockTime(arguments []uint64) uint32 {
	nanoseconds, known := now(arguments[0])
	if !known {
		return invalid
	}
	little.PutUint64(r.bytes(arguments[2], 8), nanoseconds)
	return success
}

func (r *run) describeStream(arguments []uint64) uint32 {
	if !isLog(arguments[0]) {
		return badDescriptor
	}
	const characterDevice, rightToWrite = 2, 1 << 6
	status := r.bytes(arguments[1], 24)
	clear(status)
	status[0], status[8] = characterDevice, rightToWrite
	return success
}

func (r *run) write(arguments []uint64) uint32 {
	descriptor, buffers, count, result := arguments[0], arguments[1], arguments[2], arguments[3]
	if !isLog(descriptor) {
		return badDescriptor
	}
	if count > maxVector {
		return invalid
	}
	before := len(r.log)
	for buffer := range slices.Chunk(r.bytes(buffers, count*8), 8) {
		text := r.bytes(uint64(little.Uint32(buffer)), uint64(little.Uint32(buffer[4:])))
		if len(r.log)+len(text) > maxLogBytes {
			panic(errLog)
		}
		r.log = append(r.log, text...)
	}
	little.PutUint32(r.bytes(result, 4), uint32(len(r.log)-before))
	return success
}

// poll waits for the earliest subscription, and reports that one alone. Only clocks can be
// waited for; any other subscription fails at once.
func (r *run) poll(arguments []uint64) uint32 {
	const subscriptionBytes, eventBytes, clockEvent, absolute = 48, 32, 0, 1
	subscriptions, events, count, result := arguments[0], arguments[1], arguments[2], arguments[3]
	if count == 0 || count > maxVector {
		return invalid
	}
	var event [eventBytes]byte
	shortest := uint64(math.MaxInt64)
	for subscription := range slices.Chunk(r.bytes(subscriptions, count*subscriptionBytes), subscriptionBytes) {
		kind, wait, errno := subscription[8], little.Uint64(subscription[24:]), byte(success)
		switch current, known := now(uint64(little.Uint32(subscription[16:]))); {
		case kind != clockEvent:
			wait, errno = 0, badDescriptor
		case !known:
			wait, errno = 0, invalid
		case subscription[40]&absolute != 0:
			wait -= min(wait, current)
		}
		if wait < shortest {
			shortest = wait
			event[8], event[10] = errno, kind
			copy(event[:8], subscription)
		}
	}
	select {
	case <-time.After(time.Duration(shortest)):
	case <-r.ctx.Done():
		r.stopIfOver()
	}
	copy(r.bytes(events, eventBytes), event[:])
	little.PutUint32(r.bytes(result, 4), 1)
	return success
}

func (r *run) exit(arguments []uint64) uint32 {
	panic(fault(fmt.Sprintf("it exited with status %d", arguments[0])))
}

func (r *run) random(arguments []uint64) uint32 {
	for part := range slices.Chunk(r.bytes(arguments[0], arguments[1]), 1<<20) {
		r.stopIfOver()
		rand.Read(part)
	}
	return success
}
