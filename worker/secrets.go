package worker

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"aromba/internal/layout"
	"aromba/internal/providers"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/store"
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
	store.ReadSecrets(home.RelayFile(), &s.token)
	s.saved = models
	s.renewRedactor()
	return s, nil
}

func readModels(home layout.Home) (models wire.Models, err error) {
	err = store.ReadSecrets(home.SecretsFile(), &models)
	if errors.Is(err, store.ErrDamaged) {
		err = fmt.Errorf("%s is not valid TOML; remove it, then run \"aromba key\" again", home.SecretsFile())
	}
	return models, err
}

// productsFile keeps each key with the address that it was given for, so that it goes to no other.
type productsFile struct {
	Products []wire.ProductKey `toml:"product"`
}

// readProducts goes on without a damaged file, since all else works without products.
func readProducts(home layout.Home) []wire.ProductKey {
	var file productsFile
	if store.ReadSecrets(home.IntakeFile(), &file) != nil {
		log.Printf(`%s cannot be read, so no product is polled; run "aromba intake add" again for each`, home.IntakeFile())
		return nil
	}
	return file.Products
}

// renewRedactor follows each change, with the mutex held.
func (s *secrets) renewRedactor() {
	first, second := s.saved.First.Key, s.saved.Second.Key
	values := []string{first, second, s.token.Token}
	for _, product := range s.products {
		values = append(values, product.Key)
	}
	s.redactor = redact.New(append(values, s.addresses...)...)
	s.fingerprint = redact.FingerprintOf(first).And(redact.FingerprintOf(second))
}

func (s *secrets) hideAddresses(addresses []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.addresses = addresses
	s.renewRedactor()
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
	err := store.SaveSecrets(s.home.SecretsFile(), models)
	if err == nil {
		s.saved = models
		s.renewRedactor()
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
	if token == (wire.RelayToken{}) {
		err = os.RemoveAll(s.home.RelayFile())
	} else {
		err = store.SaveSecrets(s.home.RelayFile(), token)
	}
	if err == nil {
		s.token = token
		s.renewRedactor()
	}
	return err
}

func (s *secrets) productKeys() []wire.ProductKey {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.products
}

func (s *secrets) setProduct(product wire.ProductKey) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	products := slices.DeleteFunc(slices.Clone(s.products), func(other wire.ProductKey) bool { return other.Name == product.Name })
	if product.URL != "" {
		products = append(products, product)
	}
	err := store.SaveSecrets(s.home.IntakeFile(), productsFile{products})
	if err == nil {
		s.products = products
		s.renewRedactor()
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
