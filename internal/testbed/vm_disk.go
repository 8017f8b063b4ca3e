package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"aromba/internal/layout"
)

// kernelScript unpacks Debian's kernel for clouds into a new folder. That one has NVMe and ext4 built
// in, and so needs no initrd.
const kernelScript = `
mkdir "$1"
cd "$1"
apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: //p')"
dpkg --extract ./*.deb .
rm ./*.deb
mv boot/vmlinuz-* vmlinuz
`

// diskScript is given the image, the kernel, a release and an empty folder, in which it leaves a disk.
// A shell reads its commands from the second serial line.
const diskScript = `
mkdir "$4/layers"
mount -t tmpfs tmpfs "$4/layers"
cd "$4/layers"
mkdir -m 755 upper work root
mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" overlay root
cd root
cp -a "$3" .` + Unpacked + `
cp -a "$2/lib/modules" usr/lib
chroot . depmod "$(ls usr/lib/modules)"
printf 'loop\noverlay\nfuse\n' > etc/modules-load.d/tests.conf
rm -f var/cache/apt/archives/*.deb
cat > etc/systemd/system/line.service <<'END'
[Unit]
Wants=dbus.service
After=dbus.service
[Service]
Environment=HOME=/root
OOMPolicy=continue
ExecStart=sh -c 'exec <> /dev/ttyS1 >&0; stty raw -echo clocal; echo ready; cat | sh'
END
mkdir -p etc/systemd/system/multi-user.target.wants
ln -s ../line.service etc/systemd/system/multi-user.target.wants
mkfs.ext4 -q -d . "$4/disk" 3G
`

// makeDisk returns a kernel, and a new disk for it to start from.
func makeDisk(t testing.TB, release layout.Release, packages []string) (kernel, disk string) {
	t.Helper()
	lower, imageError := image(append([]string{"kmod"}, packages...))
	codename, err := debianCodename()
	Must(t, imageError, err)
	unpacked, err := cached(codename+"-kernel", func(folder string) error { return quietly(exec.Command("sh", "-euc", kernelScript, "kernel", folder)) })
	Must(t, err)
	folder := Folder(t)
	command := exec.Command("sh", "-euc", diskScript, "disk", lower, unpacked, string(release), folder)
	command.Env, command.SysProcAttr = bootedEnvironment, contained()
	Must(t, os.Chmod(folder, 0o700), quietly(command))
	return filepath.Join(unpacked, "vmlinuz"), filepath.Join(folder, "disk")
}
