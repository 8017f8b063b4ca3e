package decoys

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/warden/decoys/lookout"
)

// Here the test stands for the Warden, so all that it starts is Aromba's.
func TestWhoOpensIsKnownByAncestry(t *testing.T) {
	home := newHome(t)
	planted := Plant(layout.Home(home))
	release, err := testbed.Built()
	testbed.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	watching, openings, ended := make(chan struct{}), make(chan lookout.Opening, 10), make(chan error, 1)
	go func() {
		ended <- planted.Watch(ctx, release.Lookout(), func() { close(watching) }, func(_ Decoy, opening lookout.Opening) { openings <- opening })
	}()
	select {
	case <-watching:
	case err := <-ended:
		t.Fatal(err)
	}
	run := func(script string, decoy Decoy) {
		command := exec.Command("sh", "-c", script, "sh", decoy.Path)
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		testbed.Must(t, command.Run())
	}
	want := func(how, program string, byAromba bool) {
		t.Helper()
		testbed.Await(t, how+" is seen", func() bool { return len(openings) > 0 })
		if opening := <-openings; filepath.Base(opening.Program) != program || opening.ByAromba != byAromba {
			t.Fatalf("%s was taken for %+v", how, opening)
		}
	}
	run(`cat "$1"`, planted[0])
	want("a command's child", "cat", true)
	run(`unshare --pid --fork --mount setsid --wait head "$1"`, planted[1])
	want("a process in namespaces of its own", "head", true)
	// Each of these waits until it is an orphan, and the command until it has ended.
	const orphan = `sh -c 'while [ $(ps -o ppid= -p $$) = $2 ]; do sleep 0.01; done; exec tac "$1"' sh "$1" $$ &`
	testbed.Must(t, os.WriteFile(home+"/orphan", []byte(orphan), 0o600), os.WriteFile(home+"/stranger", []byte("setsid "+orphan), 0o600))
	run(`sh `+home+`/orphan "$1" | cat`, planted[2])
	want("a command's orphan", "tac", true)
	run(`sh `+home+`/stranger "$1" | cat`, planted[2])
	want("another program", "tac", false)

	// The Warden reads files for skills, so a fault in its rules would show here.
	file, err := os.OpenFile(planted[0].Path, os.O_WRONLY, 0)
	testbed.Must(t, err)
	run(`wc "$1"`, planted[1])
	want("the Warden itself", filepath.Base(os.Args[0]), true)
	want("the one after it", "wc", true)

	// None of these is an opening, so the next to come is the last.
	testbed.Must(t, file.Truncate(4), file.Close(), os.Mkdir(home+"/var/www/.git", 0o755))
	run(`cat "$1"`, planted[0])
	run(`cat "$1"`, planted[2])
	run(`mv "$1" "$1.old"; cat "$1.old"; mv "$1.old" "$1"; wc "$1"`, planted[1])
	want("the last", "wc", true)
	if _, err := os.Stat(planted[2].Path); err == nil {
		t.Error("a decoy stays in a work tree")
	}
	stop()
	<-ended
	run(`cat "$1"`, planted[1])
}
