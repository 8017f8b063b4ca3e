package chat

import (
	"fmt"
	"slices"

	"aromba/internal/wire"
	"aromba/worker/toolbox"
)

// A command is typed after a slash, and needs no model.
type command struct {
	wire.Command
	run func(words []string) (string, error)
}

// reserved are the names that the Warden, the relay or the terminal answers to, or that the owner
// would expect Aromba to.
var reserved = []string{"start", "panic", "cards", "receipt", "quit", "exit", "approvers", "servers"}

// commands lists every command once. A name is first the Worker's, then our skills', then a stranger's.
func (e exchange) commands() []command {
	status := command{wire.Command{Name: "status", Summary: "How the server and Aromba are",
		Topics: []string{"status", "health", "ok", "wrong", "uptime", "slow"}}, e.status}
	own := append(slices.Concat(e.watchingCommands(), e.turnCommands(), e.noteCommands(), e.calendarCommands()), []command{
		{wire.Command{Name: "chores", Usage: "[on|off NAME]", Summary: "What Aromba can clean up or change",
			Topics: []string{"chore", "clean", "tidy", "delete", "remove", "free"}}, e.chores},
		{wire.Command{Name: "run", Usage: "CHORE|COMMAND", Summary: "Rehearse a change, then ask",
			Topics: []string{"restart", "fix", "execute"}}, e.run},
		{wire.Command{Name: "undo", Usage: "[RUN]", Summary: "Take a run back",
			Topics: []string{"revert", "restore", "rollback", "mistake"}}, e.undo},
		{wire.Command{Name: "security", Summary: "The PIN and the authenticator code",
			Topics: []string{"pin", "totp", "2fa", "authenticator"}}, e.security},
		{wire.Command{Name: "skills", Summary: "What Aromba can do, and may see",
			Topics: []string{"skill", "tool", "permission", "abilit"}}, e.listSkills},
		{wire.Command{Name: "fence", Usage: "[PATH]", Summary: "Put a path out of Aromba's reach",
			Topics: []string{"fence", "protect", "never", "touch", "private", "hide"}}, e.fence},
		{wire.Command{Name: "resume", Summary: "Carry on after Aromba has slowed or frozen itself",
			Topics: []string{"resume", "frozen", "unfreeze"}}, e.resume},
		{wire.Command{Name: "update", Summary: "Look for a new version of Aromba",
			Topics: []string{"version"}}, e.update},
		{wire.Command{Name: "help", Summary: "This list"}, e.help},
	}...)
	commands, taken := []command{status}, map[string]bool{status.Name: true}
	for _, one := range own {
		taken[one.Name] = true
	}
	for skill := range toolbox.OursFirst(e.skills) {
		for _, offered := range skill.Offer.Commands {
			if taken[offered.Name] || slices.Contains(reserved, offered.Name) || e.alertCommand(offered.Name) != nil {
				continue
			}
			taken[offered.Name] = true
			if !skill.Ours {
				offered.Summary = fmt.Sprintf("(the %s skill) %s", skill.Name, offered.Summary)
			}
			commands = append(commands, command{offered, func(words []string) (string, error) {
				return e.runSkill(*skill, offered.Name, words), nil
			}})
		}
	}
	return append(commands, own...)
}

// command returns what answers to a name, if anything.
func (e exchange) command(name string) func(words []string) (string, error) {
	for _, command := range e.commands() {
		if command.Name == name {
			return command.run
		}
	}
	return e.alertCommand(name)
}

func (e exchange) runSkill(skill wire.Skill, command string, words []string) string {
	e.message.Working("looking")
	answer, err := e.Toolbox.CallCommand(e.ctx, skill.Name, command, words)
	if err != nil {
		return wire.Sentence(err.Error())
	}
	text := answer.Words()
	if answer.Error != nil {
		text = wire.Sentence(answer.Error.Message)
	}
	if skill.Ours || text == "" {
		return text
	}
	return wire.FromStranger(skill.Name, text)
}
