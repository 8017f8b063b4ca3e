package chat

import "aromba/internal/wire"

// Command returns the name of the command that a message is, if it is one.
func (m Message) Command() string {
	if name := wire.CommandIn(m.Text); !m.Forwarded && !topFolders[name] {
		return name
	}
	return ""
}

// Asks reports whether a message may take a turn of the model's.
func (m Message) Asks() bool { return m.Command() == "" || m.Command() == "explain" }
