package policy

import (
	"slices"
	"strings"
)

// A Standing says whether a path may be reached, and if not, why.
type Standing int

const (
	Open        Standing = iota
	Fenced               // the owner's to keep out of reach
	Secret               // a secret by its place
	SecretName           // a secret only by its file name
	Unreachable          // a device, swap, a core dump, or most of /proc and /sys
)

func (s Standing) String() string {
	return [...]string{"open", "fenced", "secret", "secret by name", "unreachable"}[s]
}

// Secrets are found under any prefix, because homes, chroots, container layers, restored backups
// and private instances of Aromba can all be anywhere.
var secretPlaces = newPlaces(
	"etc/aromba", "var/lib/aromba", "run/aromba", ".aromba-undo",
	"var/lib/aromba-apps/records", "var/lib/aromba-apps/dns", "etc/ddclient.conf*", "etc/ddclient",

	".ssh", ".aws", ".config/gcloud", ".docker/config.json", ".netrc", ".gnupg", ".kube", ".pgpass",
	".npmrc", ".my.cnf", ".pypirc", ".git-credentials",
	".*_history*", ".history", ".zhistory", ".histfile", ".local/share/fish/fish_history",

	"etc/shadow*", "etc/gshadow*", "etc/security/opasswd*", "var/backups/shadow*", "var/backups/gshadow*",
	"etc/ssh/ssh_host_*_key", "etc/ssh/ssh_host_*_key.old", "etc/ssh/ssh_host_*_key.bak", "etc/ssl/private",
	"proc/*/environ", "proc/*/mem", "proc/*/task/*/environ", "proc/*/task/*/mem",
	"/proc/kcore", "/dev/mem", "/dev/kmem",
)

var secretNames = []string{".env*", "*.pem", "*.key", "id_*", "*secret*", "*token*", "*credential*"}

// A name makes no secret among public files: Python needs its token.py, and TLS its CA store.
var (
	dependencyPlaces = newPlaces("node_modules", "site-packages", "dist-packages")
	systemPlaces     = newPlaces("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ssl/certs")
	// The owner's own files under /usr are not the distribution's.
	ownersPlaces = newPlaces("/usr/local", "/usr/share/nginx", "/usr/src/app")
)

var (
	unreachablePlaces = newPlaces(
		"/dev", "/proc", "/sys", "/swap", "/swap.img", "/swapfile*", "/var/swap*",
		"/var/crash", "/var/lib/systemd/coredump", "/var/lib/apport/coredump",
	)
	unreachableNames = []string{"core", "core.#*", "core.*.#*.#*.*", "*.core", "vmcore", "swapfile"}

	// kernelFiles are the exceptions in /proc and /sys.
	kernelFiles = []string{
		"/proc/cpuinfo", "/proc/diskstats", "/proc/loadavg", "/proc/mdstat", "/proc/meminfo",
		"/proc/partitions", "/proc/stat", "/proc/swaps", "/proc/uptime", "/proc/version", "/proc/vmstat",
		"/proc/mounts", "/proc/net/dev", BootID, "/proc/spl/kstat/zfs/arcstats",
		"/proc/pressure/cpu", "/proc/pressure/io", "/proc/pressure/memory", "/proc/sys/fs/file-nr",
		"/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/memory.current", "/sys/fs/cgroup/memory.max",
	}
	// kernelLinks are where those of kernelFiles land that are links.
	kernelLinks = newPlaces("/proc/#*/mounts", "/proc/#*/net/dev")
)

// BootID is the file that differs after each boot.
const BootID = "/proc/sys/kernel/random/boot_id"

// Path returns the standing of a clean, absolute path. It allocates nothing.
func (p *Policy) Path(path string, folder bool) Standing {
	if secretPlaces.cover(path) {
		return Secret
	}
	if _, ok := p.Fence(path); ok {
		return Fenced
	}
	if unreachablePlaces.cover(path) && !isKernelFile(path) {
		return Unreachable
	}
	if folder {
		return Open
	}
	standing := Open
	if name := path[strings.LastIndexByte(path, '/')+1:]; matchAny(unreachableNames, name) {
		standing = Unreachable
	} else if matchAny(secretNames, name) {
		standing = SecretName
	}
	if standing != Open && isPublic(path) {
		return Open
	}
	return standing
}

// Fence returns the outermost fence that covers a clean, absolute path.
func (p *Policy) Fence(path string) (fence string, ok bool) {
	for end := 1; end <= len(path) && len(p.fences) > 0; end++ {
		if (end == 1 || end == len(path) || path[end] == '/') && p.fences[path[:end]] {
			return path[:end], true
		}
	}
	return "", false
}

func isKernelFile(path string) bool {
	return slices.Contains(kernelFiles, path) || kernelLinks.cover(path)
}

func isPublic(path string) bool {
	return dependencyPlaces.cover(path) || systemPlaces.cover(path) && !ownersPlaces.cover(path)
}
