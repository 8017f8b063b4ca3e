package toolbox

import (
	"os"
	"path/filepath"
	"sync"
)

// running keeps an empty file for each skill whose code is in use. A file that is still there at
// the next start names a skill that the Worker went down in.
type running struct {
	folder string
	mutex  sync.Mutex
	uses   map[string]int
}

func openRunning(folder string) (_ *running, suspects []string) {
	left, _ := os.ReadDir(folder)
	for _, file := range left {
		suspects = append(suspects, file.Name())
		os.Remove(filepath.Join(folder, file.Name()))
	}
	os.MkdirAll(folder, 0o700) // a full disk must not keep the Worker from starting
	return &running{folder: folder, uses: map[string]int{}}, suspects
}

// begin goes on even if the file cannot be made, since a full disk is when tools are needed most.
func (r *running) begin(skill string) (done func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	path := filepath.Join(r.folder, skill)
	r.uses[skill]++
	if r.uses[skill] == 1 {
		os.WriteFile(path, nil, 0o600)
	}
	return func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.uses[skill]--
		if r.uses[skill] == 0 {
			os.Remove(path)
		}
	}
}

// close removes the folder itself, so that nothing can be marked afterwards.
func (r *running) close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	os.RemoveAll(r.folder)
}
