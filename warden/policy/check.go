package policy

// Check judges a line of shell.
func (p *Policy) Check(line string) Verdict {
	return Verdict{Decision: Ask, Reason: "the allow list is empty"}
}

// CheckArgs judges a command that is already split into words.
func (p *Policy) CheckArgs(argv []string) Verdict { return p.Check("") }

// CommandNames returns the Name of every allowed command.
func CommandNames() []string { return nil }

// Render returns the tables as TOML.
func Render() string { return "" }
