package chore

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
)

// killWardens has this test program stand in for a Warden that works in a yard, and kills it once
// the wait is over. After so many rounds, no process may be left that names a yard.
func killWardens(t *testing.T, rounds int, work func(*yard), wait func(folder string)) {
	if folder := os.Getenv("AROMBA_YARDS"); folder != "" {
		work(newYard(t, folder))
		return
	}
	t.Parallel()
	folder := newYard(t, "/var/tmp").top
	t.Cleanup(func() {
		for _, process := range testbed.Naming(folder) {
			unix.Kill(process, unix.SIGKILL)
		}
	})
	for range rounds {
		warden := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		warden.Env = append(os.Environ(), "AROMBA_YARDS="+folder)
		said, err := warden.StdoutPipe()
		testbed.Must(t, err, warden.Start())
		word := []byte{0}
		if said.Read(word); word[0] != '!' {
			t.Fatalf("the stand-in did not begin: %v", warden.Wait())
		}
		wait(folder)
		testbed.Must(t, warden.Process.Kill())
		warden.Wait()
	}
	testbed.Await(t, "no process of a cage is left", func() bool { return len(testbed.Naming(folder)) == 0 })
}

func TestLeftBehindByAWardenKilledAsCagesStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	killWardens(t, 60, func(y *yard) {
		y.job.Script = []byte("true")
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				for range 100 {
					y.runner.Run(t.Context(), y.job, nil)
				}
			})
		}
		os.Stdout.WriteString("!")
		runs.Wait()
	}, func(string) { time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond)))) })
}

func TestLeftBehindByAWardenKilledInARun(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*yard){"caged": func(*yard) {}, "bare": (*yard).bare} {
		t.Run(name, func(t *testing.T) {
			if name == "bare" {
				testbed.NeedRoot(t)
			}
			killWardens(t, 1, func(y *yard) {
				prepare(y)
				os.Stdout.WriteString("!")
				y.run(`trap '' HUP TERM IO; sh -c 'sleep 200; exit' $top/waits & wait`)
			}, func(folder string) {
				testbed.Await(t, "the chore runs", func() bool { return len(testbed.Naming(folder, "/waits")) > 0 })
			})
		})
	}
}
