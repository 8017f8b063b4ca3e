package manifests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// A right is one thing that a skill may do. Another covers it if it is of the same kind, reaches
// its object, and has at least its amount.
type right struct {
	kind   rightKind
	object string
	amount int64
	words  string
}

type rightKind int

const (
	readRight rightKind = iota
	writeRight
	commandRight
	rootRight
	cageRight
	hostRight
	sitesRight
	historyRight
	appsRight
	openFilesRight
	networkRight
	secretRight
	settingRight
	timeRight
	memoryRight
	downloadRight
)

// Rights returns all that the skill may do, a sentence each. Caged says that it has scripts or chores.
func (s *Skill) Rights(caged bool) []string { return s.Beyond(caged, &Skill{}, false, nil) }

// Beyond returns those of the skill's [Skill.Rights] that old does not have. With none, it is equal
// or narrower. Lands, unless nil, gives where a granted path leads through links: a path inside an
// old one can lead out of it.
func (s *Skill) Beyond(caged bool, old *Skill, oldCaged bool, lands func(path string) string) (sentences []string) {
	had := old.rights(oldCaged, lands)
	for _, wanted := range s.rights(caged, lands) {
		if !slices.ContainsFunc(had, wanted.coveredBy) && !slices.Contains(sentences, wanted.words) {
			sentences = append(sentences, wanted.words)
		}
	}
	return sentences
}

func (r right) coveredBy(other right) bool {
	switch {
	case r.kind != other.kind || r.amount > other.amount:
		return false
	case r.kind == readRight || r.kind == writeRight:
		return Within(r.object, other.object)
	case r.kind == commandRight || r.kind == rootRight:
		return CoversCommand(other.object, r.object)
	}
	return r.object == other.object
}

func (s *Skill) rights(caged bool, lands func(string) string) (all []right) {
	add := func(kind rightKind, object string, amount int64, format string, values ...any) {
		words := fmt.Sprintf(format, values...)
		all = append(all, right{kind, object, amount, words})
		if lands != nil && (kind == readRight || kind == writeRight) {
			all = append(all, right{kind, lands(object), amount, words})
		}
	}
	may := s.Permissions
	for _, folder := range may.Reads {
		add(readRight, folder, 0, "It can read %s.", everythingIn(folder))
	}
	for _, command := range may.Commands {
		add(commandRight, command, 0, "It can run %q%s.", command, purpose(commandPurposes, command))
	}
	if caged {
		add(cageRight, "", 0, "It has shell scripts, which can see the system's programs and public settings in /usr and /etc.")
	}
	for _, folder := range may.Writes {
		add(writeRight, folder, 0, "Its chores can read, change and delete %s.", everythingIn(folder))
	}
	for _, command := range may.RootCommands {
		add(rootRight, command, 0, "Its chores can have %q run as root%s.", command, purpose(rootPurposes, command))
	}
	for _, host := range may.Hosts {
		add(hostRight, Endpoint(host), 0, "It can contact %s, so what the assistant reads could be sent there.", hostInWords(Endpoint(host)))
	}
	if may.LocalSites {
		add(sitesRight, "", 0, "It can list the websites that this server serves and open any of their pages, even those that only the server itself may visit.")
	}
	if may.OpenFiles {
		add(openFilesRight, "", 0, "It can see the names and sizes of the files that any program has open, anywhere on this server, but not what is in them.")
	}
	if may.Apps {
		add(appsRight, "", 0, "It can see the hosted apps and read their logs, and ask you to restart, apply or roll one back.")
	}
	if may.History {
		add(historyRight, "", 0, "It can see every chore and command that Aromba has run or undone, with its time and parameters.")
	}
	if may.Network && len(may.Hosts) > 0 {
		add(networkRight, "", 0, "Its chores can use the network, and send what they read to each host that it can contact.")
	} else if may.Network {
		add(networkRight, "", 1, "Its chores can use the whole network, this server's own services included, and send what they read anywhere.")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		// The format goes unsaid, since redaction would take a header's value for a secret.
		secret, place := s.Secrets[name], s.SecretPlace(name)
		add(secretRight, fmt.Sprintf("%q", []string{name, place, strings.ToLower(secret.Header), cmp.Or(secret.Format, "{}")}), 0,
			"The secret that you save as %q is sent to %s, in the header %q.", name, place, secret.Header)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		setting, words := s.Settings[name], settingWords[s.Settings[name].Kind]
		if setting.Many {
			add(settingRight, name+" "+setting.Kind, 1, words.sentence, "each "+words.value, name)
		} else {
			add(settingRight, name+" "+setting.Kind, 0, words.sentence, "the "+words.value, name)
		}
	}
	if limit := s.Limits.Time.Duration; limit > DefaultTime {
		add(timeRight, "", int64(limit), "A call to it can take %g seconds, instead of the usual %g.", limit.Seconds(), DefaultTime.Seconds())
	}
	if limit := s.Limits.Memory.Bytes; limit > DefaultMemory {
		add(memoryRight, "", limit, "A call to it can use %s of memory, instead of the usual %s.", humanize.IBytes(uint64(limit)), humanize.IBytes(DefaultMemory))
	}
	var size int64
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(s.Assets)) {
		size += s.Assets[name].Size
		sources = append(sources, s.Assets[name].Hosts()...)
	}
	for _, endpoint := range sources {
		add(downloadRight, endpoint, size, "Installing it downloads files, %s in all, from %s.", humanize.Bytes(uint64(size)), hostInWords(endpoint))
	}
	return all
}

func everythingIn(folder string) string {
	if folder == "/" {
		return "everything on this server but secrets and fenced paths"
	}
	// Quotes keep a path with words in it from passing for part of the sentence.
	if strings.ContainsFunc(folder, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Sprintf("everything in %q", folder)
	}
	return "everything in " + folder
}

func hostInWords(endpoint string) string {
	if NamesLocal(endpoint) {
		return endpoint + " (on this server or its private network)"
	}
	return shortHost(endpoint)
}

var settingWords = map[string]struct{ value, sentence string }{
	TextSetting:   {"text", "It is given %s that you save as its setting %q."},
	NumberSetting: {"number", "It is given %s that you save as its setting %q."},
	PathSetting:   {"path", "It can read everything in %s that you save as its setting %q."},
	URLSetting:    {"address", "It can contact %s that you save as its setting %q, so what the assistant reads could be sent there."},
}

var commandPurposes = map[string]string{
	"apt":              "see which packages have updates",
	"cat":              "read a few system files, such as the server's name and version",
	"df":               "see how full the disks are",
	"docker":           "see Docker's containers and images",
	"docker logs":      "read every container's log",
	"du":               "name the biggest files and folders anywhere on this server",
	"fail2ban-client":  "see which addresses are banned",
	"free":             "see how much memory is in use",
	"hostname":         "see the server's names and addresses",
	"journalctl":       "read the whole system log",
	"last":             "see who logged in, and from where",
	"ls":               "list the folders that it can read",
	"nproc":            "count the processors",
	"ps":               "see every running program and its arguments",
	"ss":               "see open ports and connections",
	"systemctl":        "see the state of services",
	"systemctl status": "read any service's newest log lines",
	"timedatectl":      "see the clock's settings",
	"uptime":           "see how long the server has been up, and how busy it is",
}

var rootPurposes = map[string]string{
	"apt-get":     "install or upgrade packages",
	"certbot":     "renew certificates",
	"docker":      "control containers or delete unused images",
	"systemctl":   "control services",
	"timedatectl": "turn on time sync",
}

// purpose says what a command is for: its program's purpose, and that of any form that it covers.
func purpose(purposes map[string]string, command string) string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(purposes)) {
		if CoversCommand(name, command) || CoversCommand(command, name) {
			found = append(found, purposes[name])
		}
	}
	if len(found) == 0 {
		return ""
	}
	return ", to " + strings.Join(found, " and ")
}
