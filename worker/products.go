package worker

import (
	"cmp"
	"context"
	"log"
	"sync"

	"aromba/internal/wire"
	"aromba/worker/assistant"
	"aromba/worker/gate"
	"aromba/worker/intake"
)

// products joins the intake to the keys and to the model.
type products struct {
	*intake.Intake
	secrets   *secrets
	assistant *assistant.Assistant
	// changing keeps the file and the intake in step.
	changing sync.Mutex
}

func (w *worker) openProducts() *products {
	p := &products{secrets: w.secrets, assistant: w.assistant}
	p.Intake = intake.New(w.life, intake.Parts{
		Warden: intake.WardenAt(w.warden),
		Store:  w.store,
		Dial:   gate.ToListedHosts(w.warden),
		Halted: w.toolbox.Halted,
		Errand: func(ctx context.Context, product string) (intake.Errand, error) {
			return w.assistant.Errand(ctx, product)
		},
		Redactor: w.secrets.Redactor,
		Announce: w.watchers.Desk.Announce,
	})
	for _, product := range w.secrets.productKeys() {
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
