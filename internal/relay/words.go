package relay

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

func personOf(user models.User) link.Person {
	return link.Person{ID: user.ID, Name: oneLine(user.FirstName+" "+user.LastName, 64)}
}

func titleOf(event telegram.Event) string {
	if title := oneLine(event.Title, 128); event.Private || title != "" {
		return title
	}
	return "a group"
}

// oneLine makes a stranger's words fit a name or a label.
func oneLine(text string, most int) string {
	line := []rune(strings.Join(strings.Fields(telegram.Unmarked(text[:min(len(text), 8*most)])), " "))
	return strings.TrimSpace(string(line[:min(len(line), most)]))
}

// isBlank reports whether Telegram would find a text empty.
func isBlank(text string) bool { return len(telegram.Split(telegram.Plain(text), 0)) == 0 }

// lengthOf puts two minutes or more in words.
func lengthOf(length time.Duration) string {
	switch {
	case length < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes", length.Minutes())
	case length < 48*time.Hour:
		return fmt.Sprintf("%.0f hours", length.Hours())
	}
	return fmt.Sprintf("%.0f days", length.Hours()/24)
}
