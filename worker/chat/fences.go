package chat

import (
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
)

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
