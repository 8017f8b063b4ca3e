package manifests

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// A choreField is a kind of line in a header. Its read is given a value that is one line and not empty.
type choreField struct {
	name, example     string
	required, repeats bool
	choresOnly        bool
	read              func(c *Chore, value string) error
}

var choreFields = []choreField{
	{name: "name", example: "old-reports", required: true, read: func(c *Chore, value string) error {
		c.Name = value
		return CheckName(value)
	}},
	{name: "summary", example: "Deletes old reports", required: true, read: func(c *Chore, value string) error { return readPhrase(&c.Summary, value) }},
	{name: "safety", example: "red", required: true, read: (*Chore).readSafety},
	{name: "touches", example: "/srv/reports", required: true, repeats: true, read: func(c *Chore, value string) error {
		return readPaths(&c.Touches, value, pastHomes)
	}},
	{name: "reads", example: "/var/log/nginx", repeats: true, read: func(c *Chore, value string) error {
		return readPaths(&c.Reads, value, path.Clean)
	}},
	{name: "risk", example: "A report could be gone", read: func(c *Chore, value string) error { return readPhrase(&c.Risk, value) }},
	{name: "author", example: "mine", read: func(c *Chore, value string) error { return readPhrase(&c.Author, value) }},
	{name: "takes", example: "a few seconds", read: func(c *Chore, value string) error { return readPhrase(&c.Takes, value) }},
	{name: "verb", example: "clean", read: (*Chore).readVerb},
	{name: "asks", example: "df -h", repeats: true, read: func(c *Chore, value string) error { return readCommand(&c.Asks, value) }},
	{name: "does", example: "systemctl reload nginx", repeats: true, read: func(c *Chore, value string) error { return readCommand(&c.Does, value) }},
	{name: "network", example: "no", read: func(c *Chore, value string) error {
		network, err := yesOrNo(value)
		c.Network = &network
		return err
	}},
	{name: "max_changes", example: "5000 files, 50GB", read: (*Chore).readMaxChanges},
	{name: "timeout", example: "30m", read: (*Chore).readTimeout},
	{name: "schedule", example: "daily", read: (*Chore).readSchedule},
	{name: "param", example: "days int 30", repeats: true, read: (*Chore).readParam},
}

// These keep a header within what a card can show.
const (
	maxPhrase    = 200
	maxChoreList = 64
)

func readPhrase(into *string, value string) error {
	if *into = strings.Join(strings.Fields(value), " "); len(*into) > maxPhrase {
		return fmt.Errorf("it is over %d bytes; shorten it", maxPhrase)
	}
	return nil
}

func (c *Chore) readSafety(value string) error {
	if c.Safety = Colour(strings.ToLower(value)); !slices.Contains([]Colour{Green, Yellow, Red}, c.Safety) {
		return fmt.Errorf("%.40q is not a colour; use green, yellow or red", value)
	}
	return nil
}

var verbPattern = LazyPattern(`^[a-z]{1,30}$`)

func (c *Chore) readVerb(value string) error {
	if c.Verb = strings.ToLower(value); !verbPattern().MatchString(c.Verb) {
		return fmt.Errorf("%.40q is not a verb; use one word, like clean", value)
	}
	return nil
}

// readPaths refuses a wildcard in the part of each path that literal returns.
func readPaths(into *[]string, value string, literal func(path string) string) error {
	if strings.EqualFold(value, "none") {
		return nil
	}
	words, err := splitWords(value, ",")
	if err != nil {
		return err
	}
	for _, word := range words {
		path, err := CleanPath(word)
		switch {
		case err != nil:
			return err
		case path == "/":
			return errors.New("/ is the whole server; name the folders that the chore needs")
		case strings.ContainsAny(literal(path), "*?[{$"):
			return fmt.Errorf("%.80q has a wildcard or a variable; name the folder, which covers all that is in it", word)
		case strings.Contains(path, ";"):
			return fmt.Errorf("%.80q has a semicolon; put spaces or commas between paths", word)
		case slices.Contains(*into, path):
		case len(*into) == maxChoreList:
			return fmt.Errorf("there are more than %d paths; name the folders that hold them", maxChoreList)
		default:
			*into = append(*into, path)
		}
	}
	return nil
}

func readCommand(into *[][]string, value string) error {
	words, err := splitWords(value, "")
	*into = append(*into, words)
	return err
}

// splitWords splits at spaces and at separators, into at least one word. A quote opens only at the
// start of a word or after "=", so the one in /srv/bob's is a letter like any other.
func splitWords(text, separators string) (words []string, err error) {
	var quote rune
	var word []rune
	begun := false
	for _, r := range text + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word = append(word, r)
		case unicode.IsSpace(r) || strings.ContainsRune(separators, r):
			if begun {
				words = append(words, string(word))
			}
			word, begun = nil, false
		case (r == '"' || r == '\'') && (len(word) == 0 || word[len(word)-1] == '='):
			quote, begun = r, true
		case strings.ContainsRune(CurlyQuotes, r) && len(word) == 0 && !begun:
			return nil, fmt.Errorf(`%c would be part of the value; use straight quotes, like "a b"`, r)
		default:
			word, begun = append(word, r), true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c is not closed; add the other one", quote)
	} else if len(words) == 0 {
		return nil, errors.New("it names nothing; add a value")
	}
	return words, nil
}

func yesOrNo(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "yes", "true":
		return true, nil
	case "no", "false":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is not an answer; use yes or no", value)
}

var fileCount = LazyPattern(`^([1-9]\d*|[1-9]\d{0,2}(?:[,_]\d{3})+) ?(?:files?)?$`)

func (c *Chore) readMaxChanges(value string) error {
	var counted, sized bool
	// Only a comma that cannot be a number's own parts the two caps.
	text := strings.ReplaceAll(strings.ToLower(strings.Join(strings.Fields(value), " ")), "files,", "files, ")
	for part := range strings.SplitSeq(text, ", ") {
		var size Size
		part = strings.TrimSpace(part)
		if count := fileCount().FindStringSubmatch(part); count != nil && !counted {
			files, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(count[1]))
			if err != nil || files > MaxChoreFiles {
				return fmt.Errorf("a run may change at most %s files; ask for less", humanize.Comma(MaxChoreFiles))
			}
			c.MaxFiles, counted = files, true
		} else if strings.HasSuffix(part, "b") && !sized && size.UnmarshalText([]byte(part)) == nil { // 5k could be files
			c.MaxBytes, sized = size.Bytes, true
		} else {
			return fmt.Errorf(`%.40q is not a cap; write it like "5000", "50GB" or "5000 files, 50GB"`, value)
		}
	}
	return nil
}

func (c *Chore) readTimeout(value string) error {
	var timeout Duration
	if err := timeout.UnmarshalText([]byte(value)); err != nil {
		return err
	}
	if c.Timeout = timeout.Duration; c.Timeout > MaxChoreTime {
		return fmt.Errorf("a run may take at most %.0f hours; ask for less", MaxChoreTime.Hours())
	}
	return nil
}
