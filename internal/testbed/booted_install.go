package testbed

import "os/exec"

// Unpacked is where [Booted.Bare] puts the release.
const Unpacked = "/opt/unpacked"

// Bare makes the root one that has never seen Aromba, with the release in a folder of its own.
func (b *Booted) Bare() *Booted {
	b.t.Helper()
	b.Shell("mv /opt/aromba/current " + Unpacked + "; rmdir /opt/aromba; rm /usr/local/bin/aromba")
	return b
}

// Install installs from the release of a bare root, and returns what that printed. The root has no
// network, so no package is added.
func (i inside) Install(input string, flags ...string) string {
	i.t.Helper()
	return i.Run(input, append([]string{Unpacked + "/aromba", "install", "--yes", "--skip=packages"}, flags...)...)
}

// Command returns a command inside, for a test to give a terminal.
func (b *Booted) Command(words ...string) *exec.Cmd { return b.command(words...) }

// Installer returns "aromba install" from the release of a bare root, for a test to give a terminal.
func (b *Booted) Installer() *exec.Cmd { return b.command(Unpacked+"/aromba", "install") }
