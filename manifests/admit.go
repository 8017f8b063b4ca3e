package manifests

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Admits refuses a chore or a script whose header asks for more than the manifest has, and names
// the line that would allow it. Commands are matched by their leading words: what one really is,
// the Warden judges when it is run.
func (s *Skill) Admits(c *Chore) error {
	may := s.Permissions
	readable := may.Reads
	if !c.IsTool {
		readable = slices.Concat(may.Reads, may.Writes)
	}
	for _, touched := range c.Touches {
		if !withinAny(touched, may.Writes) {
			return needs("permissions", "writes = [%q]", touched)
		}
	}
	for _, read := range c.Reads {
		if !withinAny(read, readable) {
			return needs("permissions", "reads = [%q]", read)
		}
	}
	for _, command := range c.Asks {
		if program := path.Base(command[0]); !beginsAny(may.Commands, program, command[1:]) {
			return needs("permissions", "commands = [%.80q]", program)
		}
	}
	for _, action := range c.Does {
		if !beginsAny(may.RootCommands, action[0], action[1:]) {
			return needs("permissions", "root_commands = [%.80q]", action[0])
		}
	}
	for _, param := range c.Params {
		if param.Name == "assets" || strings.HasPrefix(param.Name, "setting_") {
			return fmt.Errorf("AROMBA_%s is Aromba's own variable in a skill; give the parameter another name", strings.ToUpper(param.Name))
		}
	}
	if c.Network != nil && *c.Network && !may.Network {
		return needs("permissions", "network = %t", true)
	}
	if c.IsTool && c.Timeout > max(s.Limits.Time.Duration, DefaultTime) {
		return needs("limits", "time = %q", c.Timeout)
	}
	return nil
}

func needs(table, line string, value any) error {
	return fmt.Errorf("it goes beyond its skill, whose skill.toml would need %s under [%s]", fmt.Sprintf(line, value), table)
}

func beginsAny(permissions []string, program string, arguments []string) bool {
	command := program + " " + strings.Join(arguments, " ")
	return slices.ContainsFunc(permissions, func(permission string) bool { return CoversCommand(permission, command) })
}
