package warden

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
)

// The reserve is files that hold room and inodes for the day when the home's disk is full. A
// cleanup then still needs to save the state, count a PIN's try and log its changes.
const (
	reserveFiles    = 32
	reserveFileSize = 256 << 10
)

// balanceReserve gives up half of the reserve when the disk is all but full, and fills it again
// when there is room. Half, because whatever filled the disk may take the first part too.
func (w *Warden) balanceReserve() {
	bytes, inodes := disk.Room(w.home.WardenData())
	// The room, counted in files like the reserve's.
	files := min(bytes/reserveFileSize, inodes)
	kept, _ := os.ReadDir(w.home.Reserve())
	switch {
	case files < reserveFiles/2:
		for _, file := range kept[len(kept)/2:] {
			os.Remove(filepath.Join(w.home.Reserve(), file.Name()))
		}
	case files > 2*reserveFiles && len(kept) < reserveFiles:
		os.Mkdir(w.home.Reserve(), 0o700)
		for i := range reserveFiles {
			if file, err := os.OpenFile(filepath.Join(w.home.Reserve(), strconv.Itoa(i)), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
				unix.Fallocate(int(file.Fd()), 0, 0, reserveFileSize)
				file.Close()
			}
		}
	}
}
