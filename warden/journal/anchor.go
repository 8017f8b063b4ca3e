package journal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// A link identifies a line. The zero link comes before the first line ever.
type link struct {
	Number int64  `json:"number"`
	Hash   string `json:"hash"`
}

// An anchor holds the chain's key and both of its ends.
type anchor struct {
	file *os.File
	Key  []byte `json:"key"`
	// Unkeyed is the number of the last line whose key was lost with an earlier anchor.
	Unkeyed int64 `json:"unkeyed"`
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
		return nil, fmt.Errorf("%s is damaged (%w); remove it to go on, at the price that the journal's lines so far cannot be verified", path, err)
	}
	return anchor, nil
}

// chain returns the hash of a line whose text before hashKey is body.
func (a *anchor) chain(previous string, body []byte) string {
	return a.chainer()(previous, body)
}

// chainer is chain for many lines, since preparing the key takes longer than a line does.
func (a *anchor) chainer() func(previous string, body []byte) string {
	hash, spare := hmac.New(sha256.New, a.Key), []byte(nil)
	return func(previous string, body []byte) string {
		hash.Reset()
		spare = append(append(spare[:0], previous...), body...)
		hash.Write(spare)
		return hex.EncodeToString(hash.Sum(spare[:0]))
	}
}

// KeyFor derives a key that lasts as long as the chain's, and tells nothing of it.
func (j *Journal) KeyFor(purpose string) [32]byte {
	return sha256.Sum256([]byte(j.anchor.chain("key for ", []byte(purpose))))
}

// save overwrites one sector in place, which cannot tear and needs no free space.
func (a *anchor) save() error {
	encoded, err := json.Marshal(a)
	if err == nil {
		_, err = a.file.WriteAt(fmt.Appendf(nil, "%-511s\n", encoded), 0)
	}
	return err
}

// commit is save for a change that must outlast a power cut.
func (a *anchor) commit() error { return errors.Join(a.save(), a.file.Sync()) }
