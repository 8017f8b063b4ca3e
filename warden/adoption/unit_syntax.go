package adoption

import (
	"errors"
	"regexp"
	"strings"

	"aromba/warden/apps"
)

// A setting is a line of a unit, and where it stands.
type setting struct {
	apps.Setting
	place
}

// settingsOf reads a unit's file as systemd does. go-systemd's reader has no line numbers, and
// takes comments beside a continued line otherwise than systemd.
func settingsOf(file File) (settings []setting, err error) {
	var section, joined string
	var at place
	// The empty line at the end finishes a last line that ends in a backslash.
	for i, line := range strings.Split(strings.TrimPrefix(file.Text, "\ufeff")+"\n", "\n") {
		line = strings.TrimSuffix(line, "\r")
		if start := strings.TrimLeft(line, " \t"); strings.HasPrefix(start, "#") || strings.HasPrefix(start, ";") {
			continue
		}
		if joined == "" {
			at = place{file.Path, i + 1}
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			joined += line[:len(line)-1] + " "
			continue
		}
		line, joined = strings.Trim(joined+line, " \t"), ""
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case line == "":
		case control.MatchString(line):
			return nil, at.refuse("it has a control character; take that out")
		case line[0] == '[' && line[len(line)-1] == ']':
			section = line[1 : len(line)-1]
		case !assigns || section == "":
			return nil, at.refuse("this is no setting of a section; take it out")
		default:
			settings = append(settings, setting{apps.Setting{Section: section, Name: strings.TrimSpace(name), Value: strings.TrimLeft(value, " \t")}, at})
		}
	}
	return settings, nil
}

var control = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f]`)

// wordsOf splits a command or a list of variables. Its error never quotes the value, which may be a secret.
func wordsOf(value string) (words []string, err error) {
	var word strings.Builder
	var quote byte
	begun := false
	value = strings.ReplaceAll(value, "%%", "%") + " "
	for at := 0; at < len(value); at++ {
		switch letter := value[at]; {
		case letter == '\\':
			at++
			escaped := strings.IndexByte(`\"'snt`, value[at])
			if escaped < 0 {
				return nil, errors.New(`only \\, \", \', \s, \n and \t can be carried over after a backslash; write it without`)
			}
			word.WriteByte("\\\"' \n\t"[escaped])
		case letter == quote:
			quote = 0
		case quote == 0 && (letter == '"' || letter == '\''):
			quote = letter
		case quote == 0 && (letter == ' ' || letter == '\t'):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
			continue
		default:
			word.WriteByte(letter)
		}
		begun = true
	}
	if begun {
		return nil, errors.New("a quote is never closed; close it")
	}
	return words, nil
}

var (
	plainWord     = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	wholeVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	// expansions are all that systemd replaces within a word.
	expansions = regexp.MustCompile(`\$\$|\$\{[A-Za-z_]\w*\}|[$"\\` + "`]")
)

// shellLine returns the line of shell that gives a program the words that systemd gave it.
func shellLine(words []string) string {
	line := make([]string, len(words))
	for i, word := range words {
		line[i] = word
		if plainWord.MatchString(word) || wholeVariable.MatchString(word) {
			continue
		}
		line[i] = `"` + expansions.ReplaceAllStringFunc(word, func(found string) string {
			if strings.HasPrefix(found, "${") {
				return found
			}
			return `\` + found[:1]
		}) + `"`
	}
	return strings.Join(line, " ")
}
