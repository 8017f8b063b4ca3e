package main

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// From "dpkg -i" to the answer to /disk, on a booted Debian that has the package's dependencies.
func init() {
	benchmarks = append(benchmarks, benchmark{"install/deb", "s", asATest(installDeb)})
}

// asATest is for a measurement that uses a booted root, which only a test can have.
func asATest(measure func(testing.TB) time.Duration) func() (float64, float64, error) {
	return func() (seconds, _ float64, err error) {
		testing.Init()
		testing.Benchmark(func(b *testing.B) {
			err = errors.New("it needs root")
			for b.Loop() { // once, since that takes over a second
				seconds = measure(telling{b, &err}).Seconds()
				err = nil
			}
		})
		return seconds, 0, err
	}
}

// telling keeps a failure's cause, which testing.Benchmark drops.
type telling struct {
	testing.TB
	err *error
}

func (t telling) Fatal(values ...any) { t.Fatalf("%s", fmt.Sprint(values...)) }

func (t telling) Fatalf(format string, values ...any) {
	*t.err = fmt.Errorf(format, values...)
	t.FailNow()
}

func installDeb(t testing.TB) time.Duration {
	dist := testbed.Folder(t)
	if output, err := exec.Command("make", "-C", testbed.Repository(), "dist", "ARCH="+runtime.GOARCH, "DIST="+dist).CombinedOutput(); err != nil {
		t.Fatalf("make dist: %v\n%s", err, output)
	}
	root := testbed.Boot(t, layout.Release(dist)).Bare()
	start := time.Now()
	root.Shell("dpkg -i " + testbed.Unpacked + "/*.deb")
	if answer := root.Chat("/disk"); !strings.Contains(answer, "% full") {
		t.Fatalf("/disk answered:\n%s", answer)
	}
	return time.Since(start)
}
