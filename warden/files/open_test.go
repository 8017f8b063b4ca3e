package files

import (
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/disk"
)

func TestAPathIsJudgedWhereItLands(t *testing.T) {
	top := t.TempDir()
	logs := top + "/logs"
	write := func(name string) string { return testbed.Write(t, top, name, "private\n") }
	view := viewWith(logs + "/fenced")
	view.Grant = func(landed string) error {
		if !manifests.Within(landed, logs) {
			return wire.Errorf(wire.Refused, "not granted")
		}
		return nil
	}
	plain := testbed.Write(t, logs, "app.log", "hello\n")
	testbed.Must(t, unix.Mkfifo(logs+"/pipe", 0o644), os.Link(write("logs/.aws/config"), logs+"/hard"))
	held, err := os.Open(plain)
	testbed.Must(t, err)
	defer held.Close()
	for name, want := range map[string]string{
		plain:                                "hello\n",
		link(t, "app.log", logs, "current"):  "hello\n",
		logs + "/absent":                     "missing:",
		top + "/absent":                      "not granted",
		logs + "/.ssh/absent":                "denied:",
		logs + "/../logs/app.log":            "invalid:",
		logs:                                 "is a folder",
		logs + "/pipe":                       "device, pipe or socket",
		logs + "/hard":                       "hard link",
		write("logs/.env"):                   "named like a secret",
		link(t, ".env", logs, "settings"):    "named like a secret",
		link(t, "app.log", logs, "a.key"):    "named like a secret",
		link(t, "loop", logs, "loop"):        "loop of links",
		link(t, "/dev/null", logs, "null"):   "no permission reaches",
		link(t, write("other"), logs, "out"): "not granted",
		link(t, write("logs/.ssh/config"), logs, "ssh"):        "leads, is a secret",
		link(t, write("logs/fenced/rows"), logs, "rows"):       "behind the fence",
		link(t, disk.HandlePath(int(held.Fd())), logs, "held"): "into a process",
	} {
		got := readOut(t, view, name)
		testbed.Has(t, got, want)
		testbed.HasNot(t, got, "private\n")
	}
}

func TestAHardLinkThatComesAndGoes(t *testing.T) {
	top := t.TempDir()
	secret, name := testbed.Write(t, top, ".ssh/config", "private\n"), top+"/app.log"
	meanwhile(t, func() {
		os.Link(secret, name)
		os.Remove(name)
	})
	view := viewWith()
	for range 15_000 {
		if h, err := view.open(name, content); err == nil {
			h.close()
			t.Fatal("the secret was opened")
		}
	}
}

func TestOnlyWhatIsPublicInEtc(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	mount(t, "tmpfs", "/etc", "tmpfs", 0)
	testbed.Write(t, "/etc", "public.conf", "hello\n")
	private, inside := testbed.Write(t, "/etc", "private.conf", "hello\n"), testbed.Write(t, "/etc", "closed/deep/inside.conf", "hello\n")
	elsewhere := testbed.Write(t, t.TempDir(), "own.conf", "hello\n")
	testbed.Must(t, os.Chmod(private, 0o640), os.Chmod("/etc/closed", 0o750), os.Chmod(elsewhere, 0o600))
	view := viewWith()
	testbed.Has(t, readOut(t, view, elsewhere), "hello")
	for _, name := range []string{private, inside, "/etc/closed/absent", link(t, private, t.TempDir(), "way")} {
		testbed.Has(t, readOut(t, view, name), "not readable by everyone")
	}
	for _, name := range []string{"/etc/closed", "/etc/closed/deep"} {
		if _, err := view.List(name); !errors.Is(err, wire.Refused) {
			t.Errorf("listing %s: %v", name, err)
		}
	}
	found, err := view.Search(t.Context(), "/etc", 0, sieveOf(wire.Filter{Contains: "hello"}))
	if err != nil || len(found.Matches) != 1 || found.Matches[0].Path != "/etc/public.conf" || found.Hidden != 2 {
		t.Errorf("got %+v, %v", found, err)
	}
	for _, name := range []string{"/etc", "/etc/closed", "/etc/closed/deep"} {
		tree, err := view.Measure(t.Context(), wire.MeasureArguments{Path: name, Top: 10, Depth: 5})
		testbed.Must(t, err)
		testbed.HasNot(t, fmt.Sprint(tree.BiggestFiles, tree.BiggestFolders), "deep")
	}
}

func TestProcIsNotReachedUnderAnotherName(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	elsewhere := t.TempDir()
	mount(t, "/proc", elsewhere, "", unix.MS_BIND|unix.MS_REC)
	testbed.Has(t, readOut(t, viewWith(), "/proc/meminfo"), "MemTotal")
	for _, name := range []string{"/proc/self/status", elsewhere + "/self/status", elsewhere + "/self/environ", elsewhere + "/meminfo"} {
		testbed.Has(t, readOut(t, viewWith(), name), "no permission reaches")
	}
}

func TestOnlyCertificatesMakeAPEMPublic(t *testing.T) {
	block := func(kind string, headers map[string]string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Headers: headers, Bytes: []byte("some bytes")}))
	}
	certificate, key := block("CERTIFICATE", nil), block("PRIVATE KEY", nil)
	top := t.TempDir()
	view := viewWith(top + "/fenced.pem")
	testbed.Has(t, readOut(t, view, testbed.Write(t, top, "chain.pem", certificate+"\n"+certificate)), certificate)
	testbed.Has(t, readOut(t, view, testbed.Write(t, top, "fenced.pem", certificate)), "behind the fence")
	for name, text := range map[string]string{
		"key.pem": key, "both.pem": certificate + key, "note.pem": certificate + "hunter2\n", "empty.pem": "",
		"broken.pem": "-----BEGIN CERTIFICATE-----\nhunter2\n" + certificate,
		"header.pem": block("CERTIFICATE", map[string]string{"Note": "hunter2"}),
		"secret.pem": certificate, "chain.key": certificate,
	} {
		testbed.Has(t, name+": "+readOut(t, view, testbed.Write(t, top, name, text)), "named like a secret")
	}
}
