package doctor

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/warden/disk"
	"aromba/warden/journal"
)

// system leaves out the rest of a kernel's name, which whoever built it may have chosen.
func system() string {
	described, _ := os.ReadFile("/etc/os-release")
	field := func(pattern string) string {
		if found := regexp.MustCompile(pattern).FindSubmatch(described); found != nil {
			return string(found[1]) + " "
		}
		return ""
	}
	var name unix.Utsname
	unix.Uname(&name)
	return fmt.Sprintf("%s%sLinux %s %s", field(`(?m)^ID="?([a-z-]{1,30})"?$`), field(`(?m)^VERSION_ID="?([0-9.]{1,10})"?$`),
		regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-\d+)?`).Find(name.Release[:]), runtime.GOARCH)
}

func (p *Patient) processor(context.Context) findings {
	if runtime.GOARCH != "amd64" || cpu.X86.HasSSE41 {
		return nil
	}
	return note("It lacks SSE4.1, so skills run some thirty times slower, and take about 100 MiB each. " +
		`In a virtual machine, have its processor type changed from qemu64 or kvm64 to "host".`)
}

func (p *Patient) cage(ctx context.Context) findings {
	const without = ", so hardly any chore runs."
	if !cage.HasBubblewrap() {
		return wrong("bubblewrap is not installed"+without, "apt-get install --yes bubblewrap")
	}
	// As a chore's is, it is given a folder by its handle.
	folder, err := cage.Open("/usr")
	if err != nil {
		return wrong("/usr cannot be opened, or is a link"+without, "ls -ld /usr")
	}
	defer folder.Close()
	report, err := cage.Cage{Shim: p.Release.Shim(), Command: []string{"/bin/true"}, Reads: []cage.Place{folder}, Output: io.Discard, Limits: cage.Limits{Time: p.Wait},
		Hidden: func() ([]string, error) { return nil, nil }, Protected: func(string, bool) bool { return true }}.Run(ctx)
	if err == nil && report.Status == 0 && report.Stopped == "" {
		return sound("A cage was made, and a command ran in it.")
	}
	if err != nil && strings.Contains(err.Error(), "Unknown option") {
		return wrong("bubblewrap lacks its security updates"+without, "apt-get update", "apt-get install --yes bubblewrap")
	}
	isSet := func(setting, value string) bool {
		content, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(content)) == value
	}
	for _, kind := range []string{"mnt", "pid", "ipc", "uts", "net", "user"} {
		if setting := "user/max_" + kind + "_namespaces"; isSet(setting, "0") && (kind != "user" || !isRoot()) {
			return wrong("The kernel is set to make no "+kind+" namespace"+without+" A line in /etc/sysctl.d may set that again at boot.",
				sudo()+"sysctl -w "+strings.Replace(setting, "/", ".", 1)+"=10000")
		}
	}
	if !isRoot() {
		return wrong("This user may not make namespaces"+without, "sudo aromba try")
	}
	return wrong("No cage can be made"+without+" In a container, Aromba needs CAP_SYS_ADMIN. This shows the kernel's reason.", "bwrap --unshare-all --ro-bind / / --proc /proc true")
}

func sudo() string {
	if isRoot() {
		return ""
	}
	return "sudo "
}

func (p *Patient) clock(context.Context) findings {
	const ahead, unknownError = 5 * time.Minute, 16_000_000
	fix := sudo() + "timedatectl set-ntp true"
	if last, _ := journal.Newest(p.Home.Journal()); time.Until(last) > ahead {
		return wrong(fmt.Sprintf("The journal's last line is %v in the future, so the clock is behind, or was ahead.", time.Until(last).Round(time.Minute)),
			append([]string{fix}, p.restart()...)...)
	}
	var discipline unix.Timex // with no mode set, this only reads
	if _, err := unix.Adjtimex(&discipline); err != nil {
		return skipped("The kernel does not say whether it is synchronised.")
	} else if discipline.Maxerror >= unknownError {
		return note("It is not synchronised. Schedules, certificates and authenticator codes go by it.", fix)
	}
	return sound("It is synchronised.")
}

func (p *Patient) space(context.Context) findings {
	bytes, inodes := disk.Room(p.Home.WardenData())
	reserve, _ := os.ReadDir(p.Home.Reserve())
	where := p.shown(p.Home.Data())
	switch {
	case bytes <= p.Room || inodes <= int64(2*p.ReserveFiles):
		byInodes := ""
		if bytes > p.Room {
			byInodes = " --inodes"
		}
		return wrong(fmt.Sprintf("The disk of %s has %d MiB and %d inodes free, and the reserve %d of its %d files. This shows what to remove.", where, bytes>>20, inodes, len(reserve), p.ReserveFiles),
			fmt.Sprintf(`du -xh%s --max-depth=3 "$(stat -c %%m %s)" | sort -h | tail`, byInodes, where))
	case len(reserve) < p.ReserveFiles:
		return note(fmt.Sprintf("The reserve for a full disk has %d of its %d files. A start fills it.", len(reserve), p.ReserveFiles), p.restart()...)
	}
	return sound("%d MiB are free to root, and the reserve for a full disk is whole.", bytes>>20)
}
