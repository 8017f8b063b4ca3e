package layout

import "path/filepath"

// Share holds the man page and the completions, named as they are under /usr/share.
func (r Release) Share() string { return filepath.Join(string(r), "share") }

const (
	ManPage        = "man/man1/aromba.1"
	BashCompletion = "bash-completion/completions/aromba"
	ZshCompletion  = "zsh/site-functions/_aromba"
	FishCompletion = "fish/vendor_completions.d/aromba.fish"
)
