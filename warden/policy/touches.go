package policy

import (
	"slices"
	"strings"
)

var (
	// ownPrograms are Aromba's files that are no secret, and those that it keeps for apps.
	ownPrograms = newPlaces(
		"opt/aromba", "/usr/local/bin/aromba", "/usr/bin/aromba", "/etc/systemd/system/aromba*",
		"/var/lib/aromba-apps/releases", "/var/lib/aromba-apps/challenges", "/etc/nginx/sites-enabled/zz-aromba-*", "/etc/nginx/conf.d/zz-aromba-*",
	)
	mailSpools = newPlaces(
		"/var/mail", "/var/vmail", "/var/spool/mail", "/var/spool/postfix", "/var/spool/exim*", "/var/spool/mqueue*",
		"/var/spool/smtpd", "/var/spool/nullmailer", "/var/spool/dma", "Maildir",
	)
	systemFolders = strings.Fields(`/ /bin /boot /dev /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /opt /proc /run /sbin
		/snap /srv /sys /usr /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/local /usr/sbin /usr/share
		/var /var/lib /var/run /var/spool`)
)

// trustedPlaces hold what root later runs or believes. A change there can act before it is undone.
var trustedPlaces = []struct {
	what   string
	places *places
}{
	{"shell start-up files", placesIn(`/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bash_completion.d /etc/zsh /etc/environment
		/etc/skel /etc/update-motd.d /root/bin /root/.local/bin /root/.profile /root/.bash* /root/.z* /root/.config/fish
		/home/*/bin /home/*/.local/bin /home/*/.profile /home/*/.bash* /home/*/.z* /home/*/.config/fish`)},
	{"jobs that run on a schedule", placesIn("/etc/cron* /etc/anacrontab /var/spool/cron /var/spool/anacron")},
	{"the system's programs", placesIn("/usr /bin /sbin /lib /lib32 /lib64 /libx32 /snap /etc/alternatives")},
	{"the definitions of services", placesIn(`/etc/systemd /run/systemd /var/run/systemd /etc/init.d /etc/rc*.d /etc/rc.local /etc/default
		/etc/tmpfiles.d /etc/udev /etc/dbus-1 /etc/network /etc/dhcp /etc/networkd-dispatcher /etc/NetworkManager
		/root/.config/systemd`)},
	{"what the server starts from", placesIn(`/boot /efi /etc/fstab /etc/grub.d /etc/kernel /etc/initramfs-tools /etc/modules*
		/etc/modprobe.d /etc/sysctl.* /etc/cloud /var/lib/cloud`)},
	{"the rules for logging in", placesIn("/etc/pam.* /etc/security /etc/ssh /etc/sudo* /etc/polkit-1 /etc/nsswitch.conf /etc/login.defs")},
	{"the libraries that every program loads", placesIn("/etc/ld.so.*")},
	{"the server's accounts", placesIn("/etc/passwd* /etc/group* /etc/shadow* /etc/gshadow* /etc/subuid* /etc/subgid* /etc/sysusers.d")},
	{"what runs when packages are installed", placesIn("/etc/apt /etc/dpkg /etc/needrestart /var/lib/dpkg")},
	{"what runs when certificates are renewed", placesIn("/etc/letsencrypt/renewal* /etc/letsencrypt/cli.ini")},
	{"what runs when logs are rotated", placesIn("/etc/logrotate.*")},
}

func placesIn(patterns string) *places { return newPlaces(strings.Fields(patterns)...) }

// Protected reports whether no cage may write a clean, absolute path, which need not exist. A file
// that is secret only by its name is not protected, or no chore could make one. It allocates nothing.
func (p *Policy) Protected(path string, folder bool) bool {
	if standing := p.Path(path, folder); standing != Open && standing != SecretName {
		return true
	}
	return guardedPlaces.cover(path) || ownPrograms.cover(path) || MailSpool(path) || isKernelFile(path)
}

// RootTrusts says, in the owner's words, what root later runs or trusts at, above or below a clean,
// absolute path.
func RootTrusts(path string) (what string, ok bool) {
	for _, trusted := range trustedPlaces {
		if trusted.places.cover(path) || trusted.places.lieIn(path) {
			return trusted.what, true
		}
	}
	return "", false
}

// WholeSystemFolder reports whether a clean, absolute path is too wide for a one-off command to name.
func WholeSystemFolder(path string) bool { return slices.Contains(systemFolders, path) }

// MailSpool reports whether a clean, absolute path is or lies in a store of mail.
func MailSpool(path string) bool { return mailSpools.cover(path) }

// OwnersPlaces returns the folders under /usr that are the owner's, and not the distribution's.
func OwnersPlaces() []string { return slices.Clone(ownersPlaces.patterns) }
