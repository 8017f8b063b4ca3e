package chore

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/testbed"
)

func TestEdgesAFolderInEachHome(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	y := newYard(t, "/var/tmp")
	testbed.Must(t, unix.Mount("tmpfs", "/home", "tmpfs", 0, ""))
	for _, name := range []string{"ann/cache/a", "odd name/cache/b", "ann/.profile", "bob/notes"} {
		testbed.Write(t, "/home", name, "plain\n")
	}
	testbed.Must(t, os.Mkdir("/home/eve", 0o755), os.Symlink("../bob", "/home/eve/cache"))
	y.job.Touches = []string{"/home/*/cache"}
	if lasting := y.job.Lasting(); lasting != nil {
		t.Errorf("it would need the PIN: %q", lasting)
	}
	outcome := y.run("rm /home/*/cache/*; ls -A /home/ann; rm /home/ann/.profile")
	if outcome.Changes.Files != 2 || outcome.Stopped != cage.Violation {
		t.Errorf("got %+v", outcome)
	}
	var text Text
	text.Result(y.job, outcome)
	testbed.Has(t, text.String(), "It printed:\n> cache\nLeft out:\n  /home/eve/cache: there is a link")

	for i := range maxPaths {
		testbed.Must(t, os.MkdirAll(fmt.Sprintf("/home/%d/cache", i), 0o755))
	}
	_, err := y.runner.Run(t.Context(), y.job, nil)
	testbed.Has(t, fmt.Sprint(err), "over 500 folders")

	y.job.Touches = []string{"/home/*/.bashrc"}
	if y.job.Lasting() == nil {
		t.Error("start-up files need no PIN")
	}
}
