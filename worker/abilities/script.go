package abilities

import (
	"errors"
	"fmt"
	"strings"

	"aromba/manifests"
)

// A newChore is what the model may say of a chore. The header is written here, so it can say no more.
type newChore struct {
	Name, Summary, Script, Schedule string
	Touches, Reads                  []string
}

// scriptGuide costs nothing until a model needs it.
const scriptGuide = `A new chore has a name (lower-case letters, digits and dashes), a one-line summary, and a script: bash with no header, up to 2,500 bytes.
It runs as root in a cage, with no network, systemctl, docker or apt. touches lists the only folders that it may change, and reads any others that it must see.
schedule is optional, in the owner's words`

// header ends with a line of code, so that no comment at the top of the script is read as part of it.
const header = "#!/bin/bash\n%sset -e\n%s\n"

func (c newChore) file() ([]byte, error) {
	script := strings.TrimSpace(c.Script)
	if strings.HasPrefix(script, "#!") {
		_, script, _ = strings.Cut(script, "\n")
	}
	if c.Name == "" || c.Summary == "" || script == "" {
		return nil, errors.New("the name, the summary or the script is missing")
	}
	fields := [][2]string{{"name", c.Name}, {"summary", c.Summary}, {"safety", "red"}, {"author", "mine"}}
	if len(c.Touches) == 0 {
		fields = append(fields, [2]string{"touches", "none"})
	}
	for _, list := range []struct {
		field string
		paths []string
	}{{"touches", c.Touches}, {"reads", c.Reads}} {
		for _, path := range list.paths {
			if strings.Contains(path, `"`) {
				return nil, fmt.Errorf("%.80q has a quotation mark; name its folder", path)
			} else if strings.ContainsAny(path, " ,'") {
				path = `"` + path + `"`
			}
			fields = append(fields, [2]string{list.field, path})
		}
	}
	if strings.TrimSpace(c.Schedule) != "" {
		line, err := cronLine(c.Schedule)
		if err != nil {
			return nil, err
		}
		fields = append(fields, [2]string{"schedule", line})
	}
	var lines strings.Builder
	for _, field := range fields {
		if !manifests.IsLine(field[1]) {
			return nil, fmt.Errorf("its %s must be one plain line", field[0])
		}
		fmt.Fprintf(&lines, "# %s: %s\n", field[0], field[1])
	}
	return fmt.Appendf(nil, header, &lines, script), nil
}
