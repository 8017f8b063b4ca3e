package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Reasons for what is seen in the flow of a command, and not in one program's arguments.
const (
	runsDownload  = "it runs a download as a program"
	sendsSecret   = "it sends an environment, which can hold secrets, off the server"
	namesSecret   = "it names a secret"
	namesFence    = "it names a fenced path"
	writesGuarded = "it changes who may log in or act as root"
	writesDevice  = "it writes straight to a device"
	clearsHistory = "it clears the shell's history"
	shutsDown     = "it shuts down or restarts the server, which only the reboot chore may do"

	removesAll      = "it removes the whole system, a system folder or a home"
	formats         = "it formats or wipes a disk"
	flushesFirewall = "it flushes the firewall"
)

// A denial forbids programs outright, or only with certain arguments.
type denial struct {
	reason   string
	programs string
	valued   string // their flags that take a value
	when     string // applies, in words
	applies  func(*shell, reading) bool
}

var denied = []denial{
	{
		reason: removesAll, programs: "rm", when: "recursive",
		applies: func(s *shell, r reading) bool {
			return slices.ContainsFunc(r.operands, func(file string) bool {
				return (r.has("-r", "-R", "--recursive") || strings.Contains(file, everything)) && s.isVital(file)
			})
		},
	},
	{
		reason: removesAll, programs: "rsync", when: "--delete",
		applies: func(s *shell, r reading) bool {
			return r.has("--delete", "--delete-before", "--delete-during", "--delete-after") &&
				len(r.operands) > 1 && strings.HasSuffix(r.operands[0], "/") && s.isVital(r.operands[len(r.operands)-1])
		},
	},
	{reason: formats, programs: "mkfs mkfs.* mke2fs mkdosfs mkntfs blkdiscard"},
	{reason: formats, programs: "wipefs sgdisk", when: "erasing", applies: withFlag("-a", "--all", "-o", "-Z", "--zap-all")},
	{
		reason: "it lets everyone change a whole tree of files", programs: "chmod", when: "recursive, with 777 or its like",
		applies: func(_ *shell, r reading) bool {
			recursive := r.has("-R", "--recursive") || strings.Contains(strings.Join(r.operands, ""), everything)
			return recursive && openMode.MatchString(r.operand(0))
		},
	},
	{reason: shutsDown, programs: "reboot halt poweroff kexec"},
	{
		reason: shutsDown, programs: "shutdown", when: "unless cancelling",
		applies: func(_ *shell, r reading) bool { return !r.has("-c", "--show") },
	},
	{reason: shutsDown, programs: "init telinit", when: "level 0, 1 or 6", applies: withVerb("0", "1", "6", "s")},
	{
		reason: shutsDown, programs: "systemctl loginctl", when: "a verb or target that takes the system down",
		valued: "-t --type -p --property -H --host -M --machine -s --signal -n -o --job-mode --message --when",
		applies: func(_ *shell, r reading) bool {
			starts := matchAny([]string{"*start", "isolate", "enable"}, r.operand(0))
			return slices.Contains(downVerbs, r.operand(0)) || starts && slices.ContainsFunc(r.operands[1:], isDownUnit)
		},
	},
	{
		reason: flushesFirewall, programs: "iptables iptables-legacy iptables-nft ip6tables ip6tables-legacy ip6tables-nft ebtables arptables",
		valued: "-t -A -I -D -C -N -j -i -o", when: "--flush", applies: withFlag("-F", "--flush"),
	},
	{
		reason: flushesFirewall, programs: "nft", when: "flush, or delete table",
		applies: func(_ *shell, r reading) bool { return nftFlush.MatchString(strings.Join(r.operands, " ")) },
	},
	{reason: flushesFirewall, programs: "ufw", when: "disable or reset", applies: withVerb("disable", "reset")},
	{reason: clearsHistory, programs: "history", when: "-c or -d", applies: withFlag("-c", "-d")},
	{reason: clearsHistory, programs: "unset", when: "a history variable", applies: withOperand(historyVariables...)},
	{
		reason: clearsHistory, programs: "set", when: "+o history",
		applies: func(_ *shell, r reading) bool { return containsAll(r.operands, []string{"+o", "history"}) },
	},
	{
		reason: clearsHistory, programs: "shopt", when: "-u history",
		applies: func(_ *shell, r reading) bool { return r.has("-u") && slices.Contains(r.operands, "history") },
	},
	{
		reason: writesGuarded, programs: "visudo", when: "unless only checking",
		applies: func(_ *shell, r reading) bool { return !r.has("-c", "--check") },
	},
	{reason: writesGuarded, programs: "ssh-copy-id ssh-import-id"},
}

var (
	// vitalFolders may not be removed or emptied.
	vitalFolders = strings.Fields("/ /bin /boot /etc /etc/ssh /home /home/* /lib /lib64 /root /sbin /usr /var")

	historyVariables = []string{"HISTFILE", "HISTSIZE", "HISTFILESIZE"}
	downVerbs        = strings.Fields(`reboot soft-reboot poweroff halt kexec shutdown exit rescue emergency
		suspend hibernate hybrid-sleep suspend-then-hibernate ctrl-alt-del runlevel0 runlevel6`)

	openMode = regexp.MustCompile(`^[+=]?[0-7]*777$|(^|,)[ugo]*[ao][ugo]*[+=](r[xX]w|rw[xX]|wr[xX]|w[xX]r|[xX]rw|[xX]wr)`)
	nftFlush = regexp.MustCompile(`(^|[;\n])\s*(flush\s+(ruleset|table|chain)|(delete|destroy)\s+table)`)
	// wildcardTail matches last names such as * or .[!.]*, which pick nothing in particular.
	wildcardTail = regexp.MustCompile(`(/(\.?([*?]|\[[^]/]*\])+|\*\.\*|` + everything + `))+$`)
)

func (s *shell) checkDenials(program string, args []string) {
	for _, d := range denied {
		if matchesField(d.programs, program) && (d.applies == nil || d.applies(s, skim(args, d.valued, true))) {
			s.deny(d.reason)
		}
	}
	for _, file := range s.written(program, args) {
		s.checkWrite(file)
	}
}

func (s *shell) isVital(file string) bool {
	if file == "" {
		return false
	}
	file = cmp.Or(wildcardTail.ReplaceAllString(s.resolve(file), ""), "/")
	return slices.ContainsFunc(vitalFolders, func(folder string) bool {
		return strings.Count(folder, "/") == strings.Count(file, "/") && (folder == "/") == (file == "/") &&
			leads(folder[1:], file[1:], matchWildcard)
	}) || s.holdsHome(file)
}

// holdsHome reports whether a path, which may have wildcards, is one of the policy's homes or lies above one.
func (s *shell) holdsHome(file string) bool {
	s.spend(len(s.policy.homes) / 8)
	return slices.ContainsFunc(s.policy.homes, func(home string) bool {
		return leads(file[1:], home[1:], func(name, want string) bool { return matchWildcard(want, name) })
	})
}

func isDownUnit(unit string) bool {
	name, _ := strings.CutSuffix(unit, ".target")
	if service, ok := strings.CutPrefix(unit, "systemd-"); ok {
		name = strings.TrimSuffix(service, ".service")
	}
	return slices.Contains(downVerbs, name)
}

func withFlag(names ...string) func(*shell, reading) bool {
	return func(_ *shell, r reading) bool { return r.has(names...) }
}

func withVerb(verbs ...string) func(*shell, reading) bool {
	return func(_ *shell, r reading) bool { return matchAny(verbs, r.operand(0)) }
}

func withOperand(words ...string) func(*shell, reading) bool {
	return func(_ *shell, r reading) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(r.operands, word) })
	}
}

// matchesField reports whether name fits one of the patterns, which have spaces between them.
func matchesField(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matchWildcard(pattern, name) {
			return true
		}
	}
	return false
}
