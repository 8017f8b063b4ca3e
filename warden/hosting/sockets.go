package hosting

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A socket is one line of the kernel's table of TCP sockets.
type socket struct {
	local           netip.AddrPort
	listens, isOpen bool
	uid             int
	inode           string
}

func sockets() (all []socket) {
	const established, listening = "01", "0A"
	for line := range strings.Lines(contentOf("/proc/net/tcp") + contentOf("/proc/net/tcp6")) {
		fields := strings.Fields(line)
		if len(fields) < 10 || fields[3] != established && fields[3] != listening {
			continue
		}
		words, port, _ := strings.Cut(fields[1], ":")
		raw, _ := hex.DecodeString(words)
		for word := range slices.Chunk(raw, 4) {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		address, _ := netip.AddrFromSlice(raw)
		number, _ := strconv.ParseUint(port, 16, 16)
		uid, _ := strconv.Atoi(fields[7])
		all = append(all, socket{netip.AddrPortFrom(address, uint16(number)), fields[3] == listening, fields[3] == established, uid, fields[9]})
	}
	return all
}

// drainLimit is how long requests under way may keep a process that is being replaced. A WebSocket takes it all.
const drainLimit = 10 * time.Second

// drain waits until nginx has no more use for some ports.
func (w *work) drain(ports map[string]int) {
	// A worker that is leaving may yet pass on a request that it has accepted. One that stays longer is held by another site.
	poll(w, time.Second, func() (bool, error) { return !slices.ContainsFunc(w.leaving, isWorker), nil })
	numbers := slices.Collect(maps.Values(ports))
	poll(w, drainLimit, func() (bool, error) {
		return len(numbers) == 0 || !slices.ContainsFunc(w.leaving, hasUpload) &&
			!slices.ContainsFunc(sockets(), func(s socket) bool { return s.isOpen && slices.Contains(numbers, int(s.local.Port())) }), nil
	})
}

// bodyFile matches the unlinked file in which nginx gathers a request's body, before it connects to the app.
var bodyFile = regexp.MustCompile(`/(body|client_\w+)/[\d/]+ \(deleted\)$`)

func hasUpload(worker string) bool {
	handles, _ := filepath.Glob("/proc/" + worker + "/fd/*")
	return slices.ContainsFunc(handles, func(handle string) bool {
		file, _ := os.Readlink(handle)
		return bodyFile.MatchString(file)
	})
}
