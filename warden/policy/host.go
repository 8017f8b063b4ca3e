package policy

import (
	"slices"
	"strings"
)

// hostPrograms would fail in a cage, or report on the cage as if it were the server.
var hostPrograms = []struct{ needs, programs string }{
	{"systemd", `systemctl service invoke-rc.d update-rc.d init telinit journalctl loginctl timedatectl hostnamectl localectl
		networkctl resolvectl machinectl coredumpctl busctl dbus-send udevadm systemd-run systemd-analyze systemd-cgtop
		reboot shutdown halt poweroff`},
	{"containers", "docker docker-compose podman nerdctl ctr crictl kubectl lxc incus virsh"},
	{"the package manager", `apt apt-get apt-cache apt-mark aptitude add-apt-repository dpkg dpkg-reconfigure
		unattended-upgrade* do-release-upgrade needrestart snap flatpak dnf yum update-grub update-initramfs`},
	{"mounts and disks", `mount umount findmnt df lsblk blkid swapon swapoff losetup fstrim fdisk sfdisk parted growpart
		resize2fs xfs_growfs tune2fs fsck fsck.* e2fsck smartctl mdadm cryptsetup lvs vgs pvs lvextend lvresize zfs zpool`},
	{"the firewall and network settings", `iptables* ip6tables* nft ufw firewall-cmd fail2ban-client ip ifconfig ifup ifdown
		route netplan nmcli tc ethtool wg wg-quick tailscale tcpdump`},
	{"other processes", "ps pstree top htop iotop pgrep pidof kill pkill killall renice lsof fuser ss netstat"},
	{"kernel settings", "sysctl modprobe insmod rmmod dmesg hwclock ntpdate chroot unshare nsenter"},
	{"users", `useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup delgroup passwd chpasswd gpasswd
		chage chsh crontab at batch who w`},
	{"another user's rights", switchesUser},
	{"a service's socket or keys", `psql pg_dump pg_dumpall pg_restore pg_ctl pg_ctlcluster mysql mysqladmin mysqldump mariadb
		mariadb-* nginx apachectl apache2ctl supervisorctl pm2 chronyc postfix postqueue postsuper certbot aromba`},
}

const switchesUser = "sudo sudoedit su doas pkexec runuser"

// NeedsHost returns a program on the line that cannot work in a cage.
func NeedsHost(line string) (program string, ok bool) {
	line = tidy(line)
	if _, refused := unreadable(line); refused {
		return "", false
	}
	s := newShell(&Policy{})
	s.script(line, "")
	return s.needsHost, s.needsHost != ""
}

// noteHost keeps the first such program, though what sudo runs says more than sudo does.
func (s *shell) noteHost(program string, args []string) {
	if s.needsHost != "" && !matchesField(switchesUser, s.needsHost) {
		return
	}
	if program == "journalctl" && len(args) > 0 && !slices.ContainsFunc(args, func(word string) bool { return !strings.HasPrefix(word, "--vacuum-") }) {
		return // it only removes files
	}
	for _, row := range hostPrograms {
		if matchesField(row.programs, program) {
			s.needsHost = program
		}
	}
}

// Words returns the words of one simple command of literal words, without a plain sudo before it.
func Words(line string) ([]string, bool) {
	line = tidy(line)
	if _, refused := unreadable(line); refused {
		return nil, false
	}
	words, ok := literalCommand(newShell(&Policy{}).parse(line))
	if len(words) > 1 && words[0] == "sudo" && !strings.HasPrefix(words[1], "-") && !assignment.MatchString(words[1]) {
		words = words[1:]
	}
	return words, ok && len(words) > 0
}
