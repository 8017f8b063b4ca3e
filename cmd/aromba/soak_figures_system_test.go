//go:build system

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// writesFigures has a program tell its heap and goroutines at a signal, and live on.
const writesFigures = `package main

import ("fmt"; "os"; "os/signal"; "runtime"; "runtime/debug"; "syscall")

func init() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			debug.FreeOSMemory()
			debug.FreeOSMemory()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			stacks := make([]byte, 1<<18)
			stacks = stacks[:runtime.Stack(stacks, true)]
			os.WriteFile(%[1]q+".new", fmt.Appendf(nil, "%%d %%d\n%%s", memory.HeapAlloc>>10, runtime.NumGoroutine(), stacks), 0o600)
			os.Rename(%[1]q+".new", %[1]q)
		}
	}()
}
`

const figuresFile = "/figures"

func figureWriters(bed *testbed.Bed) map[string]string {
	return map[string]string{
		"cmd/aromba-warden": fmt.Sprintf(writesFigures, bed.Folder+figuresFile),
		"cmd/aromba-relay":  fmt.Sprintf(writesFigures, bed.Folder+figuresFile),
		"cmd/aromba-worker": fmt.Sprintf(writesFigures, layout.Installed.WorkerData()+figuresFile),
	}
}

// A figure is one measure of one process, or of the home.
type figure struct{ of, what string }

// slack is by how much a figure may grow, however long the soak. Threads and memory find their level
// late, and the Worker loads and drops modules as it likes. Any other may not grow at all.
var slack = map[string]int{"goroutines": 3, "descriptors": 2, "threads": 12, "heap KiB": 1024, "private KiB": 12 << 10}

func (s *soak) figures() (figures map[figure]int, stacks map[string]string) {
	figures, stacks = map[figure]int{{"home", "files"}: len(s.lastingFiles())}, map[string]string{}
	for _, p := range []struct {
		name, folder string
		id           int
	}{{"Warden", s.Folder, s.Warden()}, {"Worker", s.Home.WorkerData(), s.Worker()}, {"relay", s.Folder, s.relay.Process.Pid}} {
		if p.id == 0 {
			s.t.Fatalf("there is no %s", p.name)
		}
		testbed.Must(s.t, syscall.Kill(p.id, syscall.SIGUSR1))
		var told []byte
		s.await("the "+p.name+" tells its figures", func() bool {
			told, _ = os.ReadFile(p.folder + figuresFile)
			return len(told) > 0
		})
		var heap, goroutines int
		_, err := fmt.Sscan(string(told), &heap, &goroutines)
		testbed.Must(s.t, err, os.Remove(p.folder+figuresFile))
		process := fmt.Sprint("/proc/", p.id)
		descriptors, _ := os.ReadDir(process + "/fd")
		threads, _ := filepath.Glob(process + "/task/*")
		private, _ := strconv.Atoi(testbed.ProcessField(p.id, "status", "RssAnon"))
		// Others mount things on this machine too, and a thread can have mounts of its own.
		mounts := 0
		for _, thread := range threads {
			own, _ := os.Readlink(thread + "/ns/mnt")
			if usual, _ := os.Readlink(process + "/ns/mnt"); own != usual {
				mounts++
			}
		}
		table, _ := os.ReadFile(process + "/mountinfo")
		mounts += strings.Count(string(table), map[bool]string{true: "\n", false: filepath.Dir(s.Folder)}[p.name == "Worker"])
		for what, value := range map[string]int{"id": p.id, "heap KiB": heap, "private KiB": private, "goroutines": goroutines, "threads": len(threads),
			"descriptors": len(descriptors), "mounts": mounts, "children": len(testbed.Children(p.id))} {
			figures[figure{p.name, what}] = value
		}
		stacks[p.name] = string(told)
	}
	return figures, stacks
}

// lastingFiles leaves out what has a life of its own: the journal's days, the reserve, and what runs have left to undo or show.
func (s *soak) lastingFiles() (files []string) {
	var kept []wire.KeptRun
	s.decode(&kept, "undo", "--list")
	passed := map[string]bool{s.Home.Journal(): true, s.Home.Reserve(): true, s.Home.RunReports(): true}
	for _, run := range kept {
		passed[fmt.Sprint(s.Home.Undo(), "/", run.Run)], passed[fmt.Sprint(s.Home.Undo(), "/saved/", run.Run)] = true, true
	}
	filepath.WalkDir(string(s.Home), func(path string, _ fs.DirEntry, _ error) error {
		if passed[path] {
			return fs.SkipDir
		}
		files = append(files, strings.TrimPrefix(path, string(s.Home)))
		return nil
	})
	return files
}

// figuresAtRest takes the least of a few looks, since a watcher or a scheduled chore may be at work in one.
// Memory is the most, with the module loaded.
func (s *soak) figuresAtRest() map[figure]int {
	s.Chat("/disk")
	least, _ := s.figures()
	for range 3 {
		time.Sleep(300 * time.Millisecond)
		now, _ := s.figures()
		for figure, value := range now {
			if (value > least[figure]) == strings.HasSuffix(figure.what, "KiB") {
				least[figure] = value
			}
		}
	}
	return least
}

// checkFlat waits for each figure to come back to where it was, as one that has leaked cannot.
func (s *soak) checkFlat(before map[figure]int) {
	after, stacks := s.figures()
	hasGrown := func(f figure) bool {
		return after[f] > before[f]+slack[f.what] || f.what == "id" && after[f] != before[f]
	}
	all := slices.SortedFunc(maps.Keys(before), func(a, b figure) int { return strings.Compare(a.of+a.what, b.of+b.what) })
	for began := time.Now(); slices.ContainsFunc(all, hasGrown) && time.Since(began) < 100*time.Second; time.Sleep(time.Second) {
		var now map[figure]int
		now, stacks = s.figures()
		for figure, value := range now {
			after[figure] = min(after[figure], value)
		}
	}
	var table strings.Builder
	for _, f := range all {
		if fmt.Fprintf(&table, "\n%-6s %-12s %8d %8d", f.of, f.what, before[f], after[f]); hasGrown(f) {
			s.t.Errorf("the %s's %s went from %d to %d\n%s", f.of, f.what, before[f], after[f],
				map[string]string{"goroutines": stacks[f.of], "files": strings.Join(s.lastingFiles(), "\n")}[f.what])
		}
	}
	s.t.Logf("at rest, after three fifths and at the end:%s", &table)
}
