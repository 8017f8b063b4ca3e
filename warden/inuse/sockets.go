package inuse

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Socket is one line of the kernel's table of TCP sockets.
type Socket struct {
	Local           netip.AddrPort
	Listens, IsOpen bool
	UID             int
	// Handle is how [Handles] names it.
	Handle string
}

// Sockets returns those that listen or are open in the network of a process, given its number or "self".
func Sockets(process string) (all []Socket) {
	const established, listening = "01", "0A"
	four, _ := os.ReadFile("/proc/" + process + "/net/tcp")
	six, _ := os.ReadFile("/proc/" + process + "/net/tcp6")
	for line := range strings.Lines(string(four) + string(six)) {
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
		all = append(all, Socket{netip.AddrPortFrom(address, uint16(number)), fields[3] == listening, fields[3] == established, uid, "socket:[" + fields[9] + "]"})
	}
	return all
}

// Handles returns what a process has open, in the kernel's words.
func Handles(process string) (targets []string) {
	links, _ := filepath.Glob("/proc/" + process + "/fd/*")
	for _, link := range links {
		target, _ := os.Readlink(link)
		targets = append(targets, target)
	}
	return targets
}
