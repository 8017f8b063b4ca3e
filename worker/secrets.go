package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
)

// secrets holds what only the Worker knows, and so only the Worker can redact.
type secrets struct {
	home  layout.Home
	mutex sync.Mutex
	saved secretsFile
	// token has a file of its own, so that wiping the model's key leaves the chat.
	token wire.RelayToken
	// These are made once for each key, since every request of a skill needs them.
	redactor    *redact.Redactor
	fingerprint *redact.Fingerprint
}

type secretsFile struct {
	Model wire.ModelKey `toml:"model"`
}

func loadSecrets(home layout.Home) (*secrets, error) {
	s, path := &secrets{home: home}, home.SecretsFile()
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The parser's own words are left out, since they could quote the key.
	if toml.Unmarshal(content, &s.saved) != nil {
		return nil, fmt.Errorf("%s is not valid TOML; remove it, then run \"aromba key\" again", path)
	}
	// One that is missing or damaged is no fault, since the Warden sends the token at each of its starts.
	if content, err = os.ReadFile(home.RelayFile()); err == nil {
		toml.Unmarshal(content, &s.token)
	}
	s.hold(s.saved.Model)
	return s, nil
}

func (s *secrets) hold(model wire.ModelKey) {
	s.saved.Model, s.redactor, s.fingerprint = model, redact.New(model.Key, s.token.Token), redact.FingerprintOf(model.Key)
}

func (s *secrets) model() wire.ModelKey {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.saved.Model
}

// models returns the models as they are set now. One that is set has a Window.
func (s *secrets) models() wire.Models {
	first := s.model()
	if first.URL != "" && first.Window == 0 {
		first.Window = 32 << 10
	}
	return wire.Models{First: first}
}

func (s *secrets) setModel(model wire.ModelKey) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	content, err := toml.Marshal(secretsFile{model})
	if err == nil {
		err = layout.Save(s.home.SecretsFile(), content, 0o600)
	}
	if err == nil {
		s.hold(model)
	}
	return err
}

func (s *secrets) relay() wire.RelayToken {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.token
}

func (s *secrets) setRelay(token wire.RelayToken) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if token == s.token {
		return nil
	}
	var content []byte
	if token == (wire.RelayToken{}) {
		err = os.RemoveAll(s.home.RelayFile())
	} else if content, err = toml.Marshal(token); err == nil {
		err = layout.Save(s.home.RelayFile(), content, 0o600)
	}
	if err == nil {
		s.token = token
		s.hold(s.saved.Model)
	}
	return err
}

func (s *secrets) Fingerprint() *redact.Fingerprint {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.fingerprint
}

func (s *secrets) Redactor() *redact.Redactor {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.redactor
}

func (s *secrets) cleanText(text string) string {
	text, _ = s.Redactor().String(text)
	return text
}

// ForgetKeys removes the model's key.
func ForgetKeys(home layout.Home) error { return os.RemoveAll(home.SecretsFile()) }
