package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/providers"
	"aromba/internal/redact"
	"aromba/internal/wire"
)

// secrets holds what only the Worker knows, and so only the Worker can redact.
type secrets struct {
	home  layout.Home
	mutex sync.Mutex
	saved wire.Models
	// token has a file of its own, so that wiping the model's key leaves the chat.
	token    wire.RelayToken
	products []wire.ProductKey
	// addresses are the secret parts of the calendars'.
	addresses []string
	// These are made once for each key, since every request of a skill needs them.
	redactor    *redact.Redactor
	fingerprint *redact.Fingerprint
}

func loadSecrets(home layout.Home) (*secrets, error) {
	s := &secrets{home: home, products: readProducts(home)}
	models, err := readModels(home)
	if err != nil {
		return nil, err
	}
	// One that is missing or damaged is no fault, since the Warden sends the token at each of its starts.
	if content, err := os.ReadFile(home.RelayFile()); err == nil {
		toml.Unmarshal(content, &s.token)
	}
	s.hold(models)
	return s, nil
}

func readModels(home layout.Home) (models wire.Models, err error) {
	content, err := os.ReadFile(home.SecretsFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return models, err
	}
	// The parser's own words are left out, since they could quote the key.
	if toml.Unmarshal(content, &models) != nil {
		return models, fmt.Errorf("%s is not valid TOML; remove it, then run \"aromba key\" again", home.SecretsFile())
	}
	return models, nil
}

func saveModels(home layout.Home, models wire.Models) error {
	content, err := toml.Marshal(models)
	if err != nil {
		return err
	}
	return layout.Save(home.SecretsFile(), content, 0o600)
}

func (s *secrets) hold(models wire.Models) {
	values := []string{models.First.Key, models.Second.Key, s.token.Token}
	for _, product := range s.products {
		values = append(values, product.Key)
	}
	s.saved, s.redactor = models, redact.New(append(values, s.addresses...)...)
	s.fingerprint = redact.FingerprintOf(models.First.Key).And(redact.FingerprintOf(models.Second.Key))
}

func (s *secrets) hideAddresses(addresses []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.addresses = addresses
	s.hold(s.saved)
}

// asSet returns the models as the owner gave them, without their keys.
func (s *secrets) asSet() [2]wire.Model {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return [2]wire.Model{s.saved.First.Model, s.saved.Second.Model}
}

// models returns the models for use. One that is set has a Window.
func (s *secrets) models() wire.Models {
	s.mutex.Lock()
	models := s.saved
	s.mutex.Unlock()
	models.First.Model, models.Second.Model = providers.Complete(models.First.Model), providers.Complete(models.Second.Model)
	return models
}

func (s *secrets) setModel(change wire.ModelChange) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	models := s.saved
	if change.Second {
		models.Second = change.ModelKey
	} else {
		models.First = change.ModelKey
	}
	err := saveModels(s.home, models)
	if err == nil {
		s.hold(models)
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
		s.hold(s.saved)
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
