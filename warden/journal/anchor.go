package journal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// A link identifies a line. The zero link comes before the first line ever.
type link struct {
	Number int64  `json:"number"`
	Hash   string `json:"hash"`
}

// An anchor holds both ends of the chain.
type anchor struct {
	file *os.File
	// Forgotten is the last line that was removed for its age.
	Forgotten link `json:"forgotten"`
	Last      link `json:"last"`
}

func openAnchor(path string) (*anchor, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	anchor := &anchor{file: file}
	if err := json.NewDecoder(file).Decode(anchor); err != nil && err != io.EOF {
		file.Close()
		return nil, fmt.Errorf("%s is damaged (%w); remove it to go on, at the price of not knowing whether the journal's ends were cut", path, err)
	}
	return anchor, nil
}

// save overwrites one sector in place, which cannot tear and needs no free space.
func (a *anchor) save() error {
	encoded, err := json.Marshal(a)
	if err == nil {
		_, err = a.file.WriteAt(fmt.Appendf(nil, "%-511s\n", encoded), 0)
	}
	return err
}
