package worker

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/worker/assistant"
	"aromba/worker/intake"
)

// productsFile keeps each key with the address that it was given for, so that it goes to no other.
type productsFile struct {
	Products []wire.ProductKey `toml:"product"`
}

// readProducts goes on without a damaged file, since all else works without products.
func readProducts(home layout.Home) []wire.ProductKey {
	var file productsFile
	content, err := os.ReadFile(home.IntakeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || toml.Unmarshal(content, &file) != nil { // the parser's words could quote a key
		log.Printf(`%s cannot be read, so no product is polled; run "aromba intake add" again for each`, home.IntakeFile())
		return nil
	}
	return file.Products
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
	content, err := toml.Marshal(productsFile{products})
	if err == nil {
		err = layout.Save(s.home.IntakeFile(), content, 0o600)
	}
	if err == nil {
		s.products = products
		s.hold(s.saved)
	}
	return err
}

// products joins the intake to the keys and to the model.
type products struct {
	*intake.Intake
	secrets   *secrets
	assistant *assistant.Assistant
	// changing keeps the file and the intake in step.
	changing sync.Mutex
}

func openProducts(life context.Context, secrets *secrets, a *assistant.Assistant, announce func(subject, text string)) *products {
	p := &products{secrets: secrets, assistant: a, Intake: intake.New(life, intake.Parts{
		Warden: intake.WardenAt(a.Warden), Store: a.Store, Dial: gate{a.Warden}.dial, Redactor: secrets.Redactor, Announce: announce,
		Errand: func(ctx context.Context, product string) (intake.Errand, error) { return a.Errand(ctx, product) }})}
	for _, product := range secrets.productKeys() {
		if err := p.Serve(product); err != nil {
			log.Printf("the product %.40q is not polled: %v", product.Name, err)
		}
	}
	return p
}

// set saves a product even if it does not answer, since it may not have been started yet.
func (p *products) set(ctx context.Context, product wire.ProductKey) (wire.ProductStatus, error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	status := wire.ProductStatus{Product: product.Product}
	if product.URL == "" {
		return status, cmp.Or(p.Remove(ctx, product.Name), p.secrets.setProduct(product))
	} else if err := p.secrets.setProduct(product); err != nil {
		return status, err
	}
	if trouble := p.Try(ctx, product); trouble != nil {
		status.Trouble = p.secrets.cleanText(trouble.Error())
	}
	return status, p.Serve(product)
}

func (p *products) status(ctx context.Context) (status wire.IntakeStatus, err error) {
	if status.Products, err = p.Products(ctx); err == nil {
		status.Spent, status.Share, err = p.assistant.ProductsSpending(ctx)
	}
	return status, err
}
