package manifests

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ParseChore reads and checks a chore. Its header is the comments above its first line of code.
func ParseChore(content []byte) (*Chore, error) {
	chore := &Chore{MaxFiles: DefaultMaxFiles, MaxBytes: DefaultMaxBytes, Timeout: DefaultTimeout}
	if err := chore.read(content, choreFields); err != nil {
		return nil, err
	}
	return chore, nil
}

func (c *Chore) read(content []byte, fields []choreField) (err error) {
	script, err := TextWithReturns(content)
	if err != nil {
		return err
	} else if strings.Contains(script, "\r#") {
		return errors.New("a line ends in a carriage return alone, which a shell does not see; save it with Unix line ends")
	}
	if c.Shell, err = shellOf(script); err != nil {
		return err
	}
	c.Script = []byte(script)
	return c.readHeader(strings.Split(script, "\n"), fields)
}

var (
	shellLine     = LazyPattern(`^#!\s*(?:/usr)?/bin/(?:env\s+)?(sh|bash)(\s.*)?$`)
	colonlessLine = LazyPattern(`^#[\s\pZ]*((?i:max[ -]changes)|\w+)(?:[\s\pZ]*(=)|[\s\pZ;：–—-])[\s\pZ;：–—-]*([^:\s\pZ].*)$`)
	colourCode    = LazyPattern(`\x1b\[[\d;:]*[mK]`)
	commentLine   = LazyPattern(`^#[\s\pZ]*((?i:max changes)|\pL[\pL\d_-]*)[\s\pZ]*:(.*)$`)
)

func shellOf(script string) (string, error) {
	first, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
	switch parts := shellLine().FindStringSubmatch(strings.TrimSpace(first)); {
	case !strings.HasPrefix(first, "#!"):
		return "/bin/sh", nil
	case parts == nil:
		return "", fmt.Errorf("the first line is %.60q, but this must be a shell script; begin it with #!/bin/sh or #!/bin/bash", first)
	case parts[2] != "":
		return "", fmt.Errorf(`the first line is %.60q, and its options would be lost; set them below the header, like "set -e"`, first)
	default:
		return "/bin/" + parts[1], nil
	}
}

func (c *Chore) readHeader(lines []string, fields []choreField) error {
	end := slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && line[0] != '#'
	})
	if end < 0 {
		end = len(lines)
	}
	if at := slices.IndexFunc(lines[:min(end+1, len(lines))], isColoured); at >= 0 {
		return fmt.Errorf("line %d: it has colour codes, as text copied from a terminal can; remove them, or copy the file itself", at+1)
	}
	seen := map[string][]int{}
	for i, line := range lines[:end] {
		name, value := cutField(line)
		if field, ok := lostColon(line); ok {
			return fmt.Errorf(`line %d: %s: its colon is missing; write it like "# %[2]s: %s", or begin a remark with ##`, i+1, field.name, field.example)
		} else if name == "" {
			continue
		}
		if err := c.readField(fields, name, value, seen[name]); err != nil {
			return fmt.Errorf("line %d: %.40s: %w", i+1, name, err)
		}
		seen[name] = append(seen[name], i+1)
	}
	for i, command := range c.Does {
		if err := c.checkAction(command); err != nil {
			return fmt.Errorf("line %d: does: %w", seen["does"][i], err)
		}
	}
	for _, field := range fields {
		if !field.required || seen[field.name] != nil {
			continue
		}
		if below := slices.IndexFunc(lines, func(line string) bool { name, _ := cutField(line); return name == field.name }); below >= 0 {
			return fmt.Errorf("line %d: %s: it stands below line %d, where the code begins and the header ends; move it up", below+1, field.name, end+1)
		}
		return fmt.Errorf(`%s is missing; add a line like "# %[1]s: %s" above the code`, field.name, field.example)
	}
	return nil
}

// isColoured finds colour codes that make a field pass for a remark, or a comment for code.
func isColoured(line string) bool {
	plain := colourCode().ReplaceAllString(line, "")
	name, _ := cutField(plain)
	return plain != line && (name != "" || strings.HasPrefix(strings.TrimSpace(line), "\x1b"))
}

// lostColon finds a field that would otherwise pass for a remark, such as "# network no". Any
// remark could be the value of a field that takes free words, so those count only with "=".
func lostColon(line string) (choreField, bool) {
	if parts := colonlessLine().FindStringSubmatch(strings.TrimSpace(line)); parts != nil {
		for _, field := range choreFields {
			if field.name == fieldName(parts[1]) {
				return field, parts[2] != "" || field.read(&Chore{}, "any") != nil && field.read(&Chore{}, parts[3]) == nil
			}
		}
	}
	return choreField{}, false
}

// cutField returns no name for prose, which an address or a licence tag is too.
func cutField(line string) (name, value string) {
	parts := commentLine().FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil || strings.HasPrefix(parts[1], "SPDX-") || strings.HasPrefix(parts[1], "http") && strings.HasPrefix(parts[2], "//") {
		return "", ""
	}
	return fieldName(parts[1]), strings.TrimSpace(strings.ReplaceAll(parts[2], "\t", " "))
}

func fieldName(written string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(written))
}

func (c *Chore) readField(fields []choreField, name, value string, earlierLines []int) error {
	at := slices.IndexFunc(fields, func(field choreField) bool { return field.name == name })
	if at < 0 {
		nearest, _ := Nearest(name, fields, func(field choreField) string { return field.name })
		return fmt.Errorf("there is no such field; the nearest is %q, and a remark needs no colon after its first word", nearest.name)
	}
	field := fields[at]
	switch {
	case field.choresOnly:
		return errChoresOnly
	case len(earlierLines) > 0 && !field.repeats:
		return fmt.Errorf("it is also given on line %d; keep one", earlierLines[0])
	case len(earlierLines) == maxChoreList:
		return fmt.Errorf("it is given more than %d times; use fewer", maxChoreList)
	case value == "":
		return fmt.Errorf(`it is empty; write it like "# %s: %s"`, name, field.example)
	case !IsLine(value):
		return errors.New("it has a control character, which could hide text from the owner; remove that")
	}
	return field.read(c, value)
}
