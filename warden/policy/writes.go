package policy

import (
	"path"
	"strings"
)

var (
	// guardedPlaces may be read but not written. Aromba's own folders are secrets, so not even named.
	guardedPlaces = newPlaces(
		"etc/sudoers*", "etc/ssh/sshd_config", "etc/ssh/sshd_config.d", "sshd_config", "authorized_keys", "authorized_keys2",
	)
	powerPlaces = newPlaces("/proc/sysrq-trigger", "/sys/power/state")

	// harmlessDevices are all that may be written under /dev.
	harmlessDevices = newPlaces(
		"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/std*", "/dev/fd",
		"/dev/tty*", "/dev/pts", "/dev/console", "/dev/kmsg", "/dev/shm", "/dev/tcp", "/dev/udp",
	)
)

// Programs that write files, by which of their arguments they write.
const (
	writesEvery = `tee sponge rm unlink shred mv truncate touch chmod chown chgrp chattr setfacl mkswap patch
		sudoedit editor vi vim nvim nano pico emacs ed ex`
	writesLast    = "cp install ln mv rsync scp"
	writesInPlace = "sed perl ruby awk gawk"
)

// outputFlags are the flags whose value is a file or folder to write.
var outputFlags = map[string]string{
	"curl": "-o --output", "wget": "-O --output-document -P", "sort": "-o --output", "unzip": "-d",
	"tar": "-C --directory",
}

// written returns the files that a program would change.
func (s *shell) written(program string, args []string) (files []string) {
	if matchesField(writesEvery, program) {
		files = skim(args, "", true).operands
	}
	switch flags := outputFlags[program]; {
	case flags != "":
		return skim(args, flags, true).values(strings.Fields(flags)...)
	case program == "dd":
		for _, word := range args {
			if file, ok := strings.CutPrefix(word, "of="); ok {
				files = append(files, file)
			}
		}
	case matchesField(writesInPlace, program):
		if r := skim(args, "-e", true); r.has("-i", "--in-place") {
			return r.operands
		}
	case matchesField(writesLast, program):
		r := skim(args, "-t --target-directory -m --mode -S --suffix", true)
		operands := append(r.operands, r.values("-t", "--target-directory")...)
		if len(operands) < 2 {
			break
		}
		target := operands[len(operands)-1]
		files = append(files, target)
		// Into these folders, the source's name decides. Elsewhere, a copy under the same name is a backup.
		if folder := s.resolve(target); folder == "/etc" || folder == "/etc/ssh" {
			for _, source := range operands[:len(operands)-1] {
				files = append(files, folder+"/"+path.Base(source))
			}
		}
	}
	return files
}

func (s *shell) checkWrite(file string) {
	switch file = s.resolve(file); {
	case guardedPlaces.reached(file):
		s.deny(writesGuarded + ": " + quote(file))
	case powerPlaces.reached(file):
		s.deny(shutsDown)
	case strings.HasPrefix(file, "/dev/") && !harmlessDevices.cover(file):
		s.deny(writesDevice + ": " + quote(file))
	}
}
