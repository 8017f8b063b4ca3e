package adoption

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
)

type variable struct {
	value    string
	isSecret bool
	place
}

// takeVariables parts a unit's environment into the manifest's env and the secrets. As in systemd,
// a file wins over an Environment line.
func (c *conversion) takeVariables(lines, envFiles []setting) error {
	variables := map[string]variable{}
	for _, line := range lines {
		words, err := wordsOf(line.Value)
		if err != nil {
			return line.refuse("%v", err)
		}
		for _, word := range words {
			name, value, assigns := strings.Cut(word, "=")
			if !assigns {
				return line.refuse(`systemd drops a word here that has no "="; put quotes around a value with spaces`)
			}
			variables[name] = variable{value, HasSecret(word) || !manifests.IsLine(value), line.place}
		}
	}
	for _, line := range envFiles {
		pattern, isOptional := strings.CutPrefix(line.Value, "-")
		files, err := c.Read(pattern)
		if err != nil {
			return line.refuse("%v", err)
		} else if len(files) == 0 && !isOptional {
			return line.refuse("there is no %s; take this out", pattern)
		}
		for _, file := range files {
			if err := readEnvFile(file, variables); err != nil {
				return err
			}
		}
		c.note(`%s is not read again. Its values are now secrets, which "aromba app secret %s" changes.`, pattern, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if err := c.takeVariable(name, variables[name]); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversion) takeVariable(name string, v variable) error {
	if name == "PORT" {
		port, _ := strconv.Atoi(v.value)
		c.kept.HadPort = true
		if c.kept.Port == 0 && slices.Contains(c.Ports, port) {
			c.kept.Port, c.places["port"] = port, v.place
		}
		if v.value != strconv.Itoa(c.kept.Port) {
			return v.refuse("PORT is not the port that the app is reached on, as it is for every app; correct it, or take it out")
		}
		return nil
	}
	switch err := manifests.CheckVariable(name, c.app.User == "root"); {
	case err != nil:
		return v.refuse("%v", err)
	case len(v.value) > manifests.MaxValue || len(c.Secrets)+len(c.app.Env) == manifests.MaxVariables:
		return v.refuse("an app has up to %d variables of %d KiB each; have it read a file instead", manifests.MaxVariables, manifests.MaxValue>>10)
	case v.isSecret:
		c.Secrets[name] = v.value
	default:
		c.app.Env[name] = v.value
	}
	return nil
}

// readEnvFile reads as systemd does, which is not as a shell or a dotenv library does: a # within a
// line is text, and a line that begins with "export" is passed over.
func readEnvFile(file File, into map[string]variable) error {
	entry := regexp.MustCompile(`^[ \t]*(?:[#;](?:.*[^\\\n])?|(?:([^#;=\s][^=\n]*)=[ \t]*(?:'([^']*)'|"((?:[^"\\]|\\[^\n])*)"|([^'"\\\s][^\\\n]*)?))|[^#;=\s][^=\n]*)?[ \t]*\n`)
	isName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	unescapes := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
	at := place{file.Path, 1}
	for rest := strings.ReplaceAll(file.Text, "\r\n", "\n") + "\n"; rest != ""; {
		found := entry.FindStringSubmatch(rest)
		if found == nil || strings.ContainsAny(found[0], "\r\x00") {
			return at.refuse(`its quotes or backslashes cannot be carried over for certain; write it as NAME='value'`)
		}
		if name := strings.TrimSpace(found[1]); isName.MatchString(name) {
			into[name] = variable{found[2] + unescapes.Replace(found[3]) + strings.TrimRight(found[4], " \t"), true, at}
		}
		rest, at.line = rest[len(found[0]):], at.line+strings.Count(found[0], "\n")
	}
	return nil
}
