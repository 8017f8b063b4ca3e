package disk

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Room returns what this process could still add to a path's filesystem. One that counts no blocks
// or inodes has no such limit.
func Room(path string) (bytes, inodes int64) {
	var room unix.Statfs_t
	unix.Statfs(path, &room)
	bytes, inodes = math.MaxInt64, math.MaxInt64
	if free := int64(room.Bavail); room.Blocks > 0 {
		if os.Geteuid() == 0 {
			// ext4 counts as free up to this many blocks that it gives to nobody, not even root.
			const withheld = 4096
			free = max(free, int64(room.Bfree)-withheld)
		}
		bytes = free * room.Bsize
	}
	if room.Files > 0 {
		inodes = int64(room.Ffree)
	}
	return bytes, inodes
}

// Fullest returns how full the fullest disk under the paths is, in percent, as df counts.
func Fullest(paths []string) (percent int) {
	for _, path := range paths {
		var room unix.Statfs_t
		if unix.Statfs(path, &room) != nil {
			continue
		}
		if used := room.Blocks - room.Bfree; used > 0 {
			percent = max(percent, int((100*used+used+room.Bavail-1)/(used+room.Bavail)))
		}
		if room.Files > 0 {
			percent = max(percent, int(100-100*room.Ffree/room.Files))
		}
	}
	return percent
}
