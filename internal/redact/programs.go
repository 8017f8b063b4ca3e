package redact

import "strings"

// A program takes a password after a flag whose name does not say so.
type program struct {
	name string
	// joined is a flag with the password right after it. apart are those that a space may follow.
	joined string
	apart  []string
	// skip is how many arguments come between the flag and the password. With no flags, it counts from the name.
	skip int
	// after, if set, ends a user's name that comes before the password.
	after string
}

var programs = []program{
	{name: "mysql", joined: "-p"},
	{name: "mariadb", joined: "-p"},
	{name: "sshpass", apart: []string{"-p"}},
	{name: "curl", apart: []string{"-u", "-U", "-su", "-sSu", "--user", "--proxy-user"}, after: ":"},
	{name: "curl", apart: []string{"-b"}, after: "="},
	{name: "redis-cli", apart: []string{"-a"}},
	{name: "valkey-cli", apart: []string{"-a"}},
	{name: "mongo", apart: []string{"-p"}},
	{name: "docker login", apart: []string{"-p"}},
	{name: "podman login", apart: []string{"-p"}},
	{name: "mosquitto_", apart: []string{"-P"}},
	{name: "ldap", apart: []string{"-w"}},
	{name: "sqlcmd", apart: []string{"-P"}},
	{name: "ipmitool", apart: []string{"-P"}},
	{name: "smbclient", apart: []string{"-U", "--user"}, after: "%"},
	{name: "openssl", apart: []string{"-passin", "-passout"}},
	{name: "openssl enc", apart: []string{"-k", "-K"}},
	{name: "lftp", apart: []string{"-u"}, after: ","},
	{name: "zip", apart: []string{"-P"}},
	{name: "unzip", apart: []string{"-P"}},
	{name: "7z a", joined: "-p"},
	{name: "7z x", joined: "-p"},
	{name: "htpasswd", apart: []string{"-nb", "-nbB", "-Bbn"}, skip: 1},
	{name: "htpasswd", apart: []string{"-b", "-bc", "-cb", "-bB", "-Bb"}, skip: 2},
	{name: "rabbitmqctl", apart: []string{"add_user", "change_password"}, skip: 1},
	{name: "useradd", apart: []string{"-p"}},
	{name: "usermod", apart: []string{"-p"}},
	{name: "machine", apart: []string{"password"}}, // a line of .netrc
	{name: "stats auth", after: ":"},               // HAProxy
	{name: "rocommunity"},                          // SNMP
	{name: "rwcommunity"},
	{name: "password is generated for", skip: 1}, // MySQL's first start
}

// relatives are the endings that make the name of another program with the same flags.
var relatives = newVocabulary(`dump -dump admin -admin check import show binlog sh restore export
	pub sub search add modify delete passwd whoami`)

// dataFolders hold a folder that is named after a program, as in /var/lib/mysql.
var dataFolders = newVocabulary(`lib log etc run backup backups`)

// betweenArguments parts the arguments of a command, also where they are listed as JSON.
var betweenArguments = newAlphabet(" \t,\"'\\\x00")

func (p program) find(line string, anchor span) (span, block) {
	ending := base64URL.run(line, anchor.end, longestName)
	if !startsWord(line, anchor.start) || ending != "" && !relatives.has(ending) {
		return nothing()
	}
	if slash := anchor.start - 1; byteAt(line, slash) == '/' && dataFolders.has(line[dotted.back(line, slash, longestName):slash]) {
		return nothing()
	}
	if p.joined == "" && p.apart == nil {
		if !blanks.has(line, anchor.end) {
			return nothing()
		}
		return p.password(line, blanks.skip(line, anchor.end)), block{}
	}
	limit := min(len(line), anchor.end+reach/2)
	for at := anchor.end + len(ending); at < limit && betweenArguments[line[at]]; {
		at = betweenArguments.skip(line[:limit], at)
		if start, ok := p.valueAfterFlag(line, at); ok {
			if secret := p.password(line, start); secret.start < secret.end {
				return secret, block{}
			}
		}
		start := at
		for at < limit && !betweenArguments[line[at]] {
			at++
		}
		// The program's name begins a search of its own, and the others begin another command.
		if argument := line[start:at]; argument == p.name || argument == "|" || argument == "&&" || argument == ";" {
			break
		}
	}
	return nothing()
}

// valueAfterFlag returns where the value begins, if one of the program's flags is at at.
func (p program) valueAfterFlag(line string, at int) (start int, ok bool) {
	if p.joined != "" && strings.HasPrefix(line[at:], p.joined) {
		start = at + len(p.joined)
		return start, !strings.HasPrefix(line[start:], `",`)
	}
	for _, flag := range p.apart {
		if !strings.HasPrefix(line[at:], flag) {
			continue
		}
		start = at + len(flag)
		if listed := start + len(quoteAt(line, start)); listed > start && byteAt(line, listed) == ',' {
			return blanks.skip(line, listed+1), true
		}
		if isAny(byteAt(line, start), " \t=") {
			start = blanks.skip(line, start+1)
			return start, byteAt(line, start) != '-'
		}
		if len(flag) == len("-p") && p.skip == 0 {
			return start, true
		}
	}
	return 0, false
}

func (p program) password(line string, start int) span {
	for range p.skip {
		length := strings.IndexAny(line[start:min(len(line), start+sample)], " \t")
		if length < 0 {
			return span{}
		}
		start = blanks.skip(line, start+length)
	}
	secret := argumentAt(line, start)
	if p.after != "" {
		// Some services take their key in the place of the user's name.
		user, password, _ := strings.Cut(line[secret.start:secret.end], p.after)
		if len(user) < sample && !looksEncoded(user) {
			secret.start = secret.end - len(password)
		}
	}
	if text := line[secret.start:secret.end]; isReference(text) || isPublishedPort(text) {
		return span{}
	}
	return secret
}

var portBytes = newAlphabet(digitBytes + ".:")

// isPublishedPort tells the -p of "docker run --name mongo -p 27017:27017" from mongo's own.
func isPublishedPort(text string) bool {
	return len(text) <= len("255.255.255.255:65535:65535") && portBytes.all(text) && strings.Contains(text, ":")
}

// pipedTo are the signs that a command reads a password from its standard input.
var pipedTo = []string{"chpasswd", "-password-stdin", "passwd --stdin", "sudo -S"}

// findEchoed finds the password in "echo password | command".
func findEchoed(line string, anchor span) (span, block) {
	from := max(0, anchor.start-2*sample)
	pipe := strings.LastIndexByte(line[from:anchor.start], '|')
	echo := strings.LastIndex(line[from:from+max(0, pipe)], "echo ")
	if echo < 0 {
		return nothing()
	}
	line = line[:from+pipe]
	start := blanks.skip(line, from+echo+len("echo "))
	secret := argumentAt(line, start+leading(line[start:], "-n ", "-e "))
	if isReference(line[secret.start:secret.end]) {
		return nothing()
	}
	return secret, block{}
}

// findIdentified finds the password in SQL's IDENTIFIED [WITH plugin] BY 'password'.
func findIdentified(line string, anchor span) (span, block) {
	at := anchor.end
	if with := leading(line[at:], "with ", "via "); with > 0 {
		at = blanks.skip(line, at+with+len(dotted.run(line, at+with, longestName)))
	}
	by := leading(line[at:], "by ", "as ", "using ")
	at = blanks.skip(line, at+by)
	// Prose says "identified by" too, but not in capitals, and with no quote after it.
	if by == 0 || quoteAt(line, at) == "" && (line[anchor.start] != 'I' || line[anchor.start+1] != 'D' || leading(line[at:], "password", "random") > 0) {
		return nothing()
	}
	return argumentAt(line, at), block{}
}
