package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Whether a word names a file depends on the program: token is a file to cat, a pattern to grep and
// a unit to systemctl.
const (
	// Every operand of these is a file.
	takesFiles = `cat tac nl head tail less more view vi vim nano strings base64 base32 xxd od hexdump zcat
		cut sort uniq rev diff cmp tee shred gzip`
	// So are these programs', after the first, which is a pattern or a script.
	takesPatternFirst = "grep egrep fgrep zgrep rg sed awk gawk mawk jq"
	// These take names or text, so only a word with a slash is a path.
	takesText = `echo printf logger systemctl journalctl service docker apt apt-get dpkg ps pgrep pkill killall
		last ss which man tr ping dig host read unset fail2ban-client`
)

// checkArguments denies arguments that name a secret or a fenced path.
func (s *shell) checkArguments(program string, args []string) {
	for _, f := range forms[program] {
		if fence, fenced := s.policy.fencedForms[f]; fenced && containsAll(args, f.verbs[0]) {
			s.denyPath(f.name+" reads the fenced path "+quote(fence), Fenced)
		}
	}
	if program == measurer {
		defer func(policy *Policy) { s.policy = policy }(s.policy)
		s.policy = &Policy{}
	}

	var files, patterns []string
	if matchesField(takesFiles, program) {
		files = skim(args, "", true).operands
	} else if matchesField(takesPatternFirst, program) {
		r := skim(args, "-e --regexp --expression -f --file -A -B -C -m --exclude --include --exclude-dir", true)
		files, patterns = r.operands, r.values("-e", "--regexp", "--expression")
		if len(files) > 0 && len(patterns) == 0 && !r.has("-f", "--file") {
			files, patterns = files[1:], files[:1]
		}
		if r.has("-r", "-R", "--recursive") || program == "rg" {
			files = nil // they may be folders
		}
	}
	for _, file := range files {
		s.checkPath(file, true)
	}
	for i, word := range args {
		excluded := strings.HasPrefix(word, "--exclude") || i > 0 && (args[i-1] == "--exclude" || args[i-1] == "--exclude-dir")
		if !excluded {
			s.checkWord(word, !matchesField(takesText, program) && !slices.Contains(patterns, word))
		}
	}
}

var (
	webAddress   = regexp.MustCompile(`\b(https?|ftp)://\S*`)
	attachedFlag = regexp.MustCompile(`^-\w+`)
)

// checkWord looks for paths in a word, as in --file=PATH, @PATH, PATH:/mnt or open('PATH'). Unless
// bare is set, only what has a slash counts.
func (s *shell) checkWord(word string, bare bool) {
	if strings.HasPrefix(word, pipeName) {
		return
	}
	word = attachedFlag.ReplaceAllString(webAddress.ReplaceAllString(word, ""), "")
	if strings.HasPrefix(word, "/") {
		s.checkPath(word, false) // a fence may hold any character
	}
	bare = bare && !strings.ContainsAny(word, " \n(")
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune("=@:,;|&<>()'\"` \t\n", r) }) {
		if bare || strings.Contains(piece, "/") {
			s.checkPath(piece, looksLikeFile(piece))
		}
	}
}

// looksLikeFile guesses, for a path that may as well be a folder, whether its name should count.
// A wrong no costs little: the Warden and the cage judge the real thing.
func looksLikeFile(word string) bool {
	folder, name := path.Split(word)
	if folder != "" && strings.Contains(name, ".") && !strings.HasSuffix(name, ".d") {
		return true
	}
	return slices.ContainsFunc(secretNames, func(pattern string) bool {
		return strings.Count(pattern, "*") == 1 && match(pattern, name)
	})
}

func (s *shell) checkPath(word string, file bool) {
	if word == "" || strings.HasPrefix(word, pipeName) {
		return
	}
	path := s.resolve(word)
	standing := s.policy.Path(path, !file || strings.HasSuffix(word, "/"))
	if strings.ContainsAny(path, wildcards) && s.spend(len(path)) {
		if secretPlaces.reached(path) {
			standing = Secret
		} else if s.reachesFence(path) {
			standing = Fenced
		}
	}
	switch standing {
	case Secret, SecretName:
		s.denyPath(namesSecret+": "+quote(path), standing)
	case Fenced:
		s.denyPath(namesFence+": "+quote(path), standing)
	}
}

func (s *shell) reachesFence(wildcard string) bool {
	s.spend(len(s.policy.fences) / 8)
	for fence := range s.policy.fences {
		if leads(fence[1:], wildcard[1:], matchWildcard) {
			return true
		}
	}
	return false
}

// processLinks matches the links in /proc that lead back into the file system.
var processLinks = regexp.MustCompile(`^(/proc/[^/]+(/task/[^/]+)?/(root|cwd))+(/|$)`)

// resolve returns the clean, absolute path that a word stands for.
func (s *shell) resolve(word string) string {
	if !s.spend(len(s.folder)) {
		return "/" + unknown
	}
	if !strings.HasPrefix(word, "/") {
		folder := s.folder
		if strings.HasPrefix(word, unknown) {
			folder = "/" + unknown // it may be absolute itself
		}
		word = folder + "/" + word
	}
	return processLinks.ReplaceAllString(path.Clean(word), "/")
}
