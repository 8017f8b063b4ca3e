package testbed

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Path returns how a path inside is reached from outside.
func (b *Booted) Path(inside string) string { return fmt.Sprintf("/proc/%d/root%s", b.systemd, inside) }

// Network returns the path of the root's network namespace.
func (b *Booted) Network() string { return fmt.Sprintf("/proc/%d/ns/net", b.systemd) }

// ServedAt is where [Booted.Serve] answers.
const ServedAt = "http://" + servedAddress

const servedAddress = "127.0.0.1:8081"

// Serve answers on the root's own loopback until it reboots, and returns [ServedAt].
func (b *Booted) Serve(handler http.Handler) string {
	b.t.Helper()
	return b.ServeAt(servedAddress, handler)
}

// ServeAt is Serve for another address on loopback.
func (b *Booted) ServeAt(address string, handler http.Handler) string {
	b.t.Helper()
	server := &http.Server{Handler: handler}
	go server.Serve(b.Listen(address))
	b.t.Cleanup(func() { server.Close() })
	return "http://" + address
}

// Listen takes an address on the root's own loopback.
func (b *Booted) Listen(address string) net.Listener {
	b.t.Helper()
	listener, err := onNetwork(b, func() (net.Listener, error) { return net.Listen("tcp4", address) })
	Must(b.t, err)
	return listener
}

// Dial connects to the root's own loopback, at an address's port, whatever its host.
func (b *Booted) Dial(_ context.Context, _, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	return onNetwork(b, func() (net.Conn, error) { return net.Dial("tcp4", "127.0.0.1:"+port) })
}

// onNetwork makes a socket in the root's network.
func onNetwork[Socket any](b *Booted, open func() (Socket, error)) (socket Socket, err error) {
	network, err := os.Open(b.Network())
	if err != nil {
		return socket, err
	}
	defer network.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this
		if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
			socket, err = open()
		}
	}()
	<-done
	return socket, err
}

// MountDisk mounts a new ext4 filesystem at a new folder inside.
func (b *Booted) MountDisk(folder string, mebibytes int) {
	b.t.Helper()
	image := filepath.Join(b.t.TempDir(), "image")
	Must(b.t, quietly(exec.Command("mkfs.ext4", "-q", "-b", "4096", image, fmt.Sprint(mebibytes, "M"))))
	output, err := exec.Command("losetup", "--find", "--show", image).Output()
	Must(b.t, err)
	device := strings.TrimSpace(string(output))
	// A device that is mounted is let go only when the root ends.
	defer exec.Command("losetup", "--detach", device).Run()
	var status unix.Stat_t
	Must(b.t, unix.Stat(device, &status))
	b.Shell(fmt.Sprintf("mknod %s b %d %d; mkdir %s; mount %[1]s %[4]s", device, unix.Major(status.Rdev), unix.Minor(status.Rdev), folder))
}
