package chat

import (
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/toolbox"
)

// A command is typed after a slash, and needs no model.
type command struct {
	wire.Command
	run func(words []string) (string, error)
}

// reserved are the names that the Warden, the terminal or Telegram answers to, or that the owner
// would expect Aromba to.
var reserved = []string{"start", "panic", "cards", "receipt", "quit", "exit", "approvers"}

// commands lists every command once. A name is first the Worker's, then our skills', then a stranger's.
func (e exchange) commands() []command {
	status := command{wire.Command{Name: "status", Summary: "How the server and Aromba are",
		Topics: []string{"status", "health", "ok", "wrong", "uptime", "slow"}}, e.status}
	last := append(slices.Concat(e.watchingCommands(), e.turnCommands(), e.noteCommands(), e.calendarCommands()), []command{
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
	for _, own := range last {
		taken[own.Name] = true
	}
	for skill := range toolbox.OursFirst(e.skills) {
		for _, offered := range skill.Offer.Commands {
			if taken[offered.Name] || slices.Contains(reserved, offered.Name) || e.alertCommand(offered.Name) != nil {
				continue
			}
			if taken[offered.Name] = true; !skill.Ours {
				offered.Summary = fmt.Sprintf("(the %s skill) %s", skill.Name, offered.Summary)
			}
			commands = append(commands, command{offered, func(words []string) (string, error) {
				return e.runSkill(*skill, offered.Name, words), nil
			}})
		}
	}
	return append(commands, last...)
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
	e.working("looking")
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

// status lets each skill that has a status command speak, and then speaks for Aromba.
func (e exchange) status([]string) (string, error) {
	var parts []string
	for skill := range toolbox.OursFirst(e.skills) {
		if slices.ContainsFunc(skill.Offer.Commands, func(offered wire.Command) bool { return offered.Name == "status" }) {
			parts = append(parts, e.runSkill(*skill, "status", nil))
		}
	}
	parts = append(parts, e.openAlerts()...)
	status, err := wire.Status.Send(e.ctx, e.Warden, wire.None{})
	model := "no model"
	if name := e.Model().First.Name; name != "" {
		model = "model " + name
	}
	parts = append(parts, fmt.Sprintf("Aromba %s: %s on, %s, %s", status.Version, count(status.SkillsOn, "skill"), count(status.Fences, "fence"), model))
	if status.Prod.On {
		parts = append(parts, wire.Prod{On: true}.String())
	}
	if status.Probation.On {
		parts = append(parts, status.Probation.String())
	}
	if step := status.Ladder.Step; step > wire.Calm {
		parts = append(parts, wire.Sentence(step.Holds()))
	}
	return strings.Join(parts, "\n\n"), err
}

func (e exchange) listSkills([]string) (string, error) {
	if len(e.skills) == 0 {
		return "No skill is installed, so I can tell you nothing about the server.", nil
	}
	var parts []string
	for _, skill := range e.skills {
		parts = append(parts, skill.String())
	}
	return strings.Join(parts, "\n\n"), nil
}

// shownFences keeps the list within a message.
const shownFences = 30

func (e exchange) fence(words []string) (string, error) {
	if len(words) == 0 {
		fences, err := wire.DescribeFences.Send(e.ctx, e.Warden, wire.None{})
		answer := "Nothing is fenced yet."
		if len(fences) > 0 {
			answer = "Fenced:"
		}
		for _, fence := range fences[:min(len(fences), shownFences)] {
			answer += "\n" + strings.Join(fence.Lines(), "\n")
		}
		if len(fences) > shownFences {
			answer += fmt.Sprintf("\nand %d more, which \"aromba fence\" lists", len(fences)-shownFences)
		}
		return answer + "\n\nWhat must never be touched? Send /fence and its path.", err
	}
	if slices.Contains([]string{"remove", "rm", "delete", "off"}, strings.ToLower(words[0])) {
		return `A fence can be removed only in a terminal on the server: "aromba fence remove PATH".`, nil
	}
	// Each path begins with a slash, so a word that does not belongs to the path before it.
	var answers []string
	for i, path := range strings.Split(strings.Join(words, " "), " /") {
		if i > 0 {
			path = "/" + path
		}
		if _, err := propose(e, wire.ProposeFence, wire.Path{Path: strings.TrimSuffix(path, ",")}); err != nil {
			answers = append(answers, wire.Sentence(err.Error()))
		}
	}
	return strings.Join(answers, "\n"), nil
}

func offerFence(path string) string {
	return fmt.Sprintf("If %s must never be touched, fence it:\n/fence %[1]s\n\nSend /help for what else I can do with a path.", path)
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
