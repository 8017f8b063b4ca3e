// Package intake writes pages for the users of products on this machine.
//
//   - product.go: the two loops of each product, and the rate that they keep to
//   - trouble.go: telling the owner, once, that a product's jobs are held up
//   - protocol.go: all that a product is asked and told
//   - job.go: a job's stages, each on disk before anything follows from it
//   - turn.go: the model's turn, which has the library and a way to write a page
//   - owner.go and library.go: what the owner sees and decides
//
// Whatever a product sends may be a stranger's words. So nothing here can reach a skill, the
// conversation or the server's files: the package is given none of them.
package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/await"
	"aromba/worker/gate"
	"aromba/worker/model"
	"aromba/worker/store"
)

// An Errand is one turn's use of the model, within the products' share of the daily cost.
type Errand interface {
	Ask(context.Context, model.Request) (model.Message, error)
	Used(tool string, failed bool)
	End(end string)
}

// Parts are what the intake works with.
type Parts struct {
	Warden Warden
	Store  *store.Store
	Dial   gate.Dial
	// Halted says why nothing may be done now, if that is so.
	Halted func(context.Context) error
	// Errand fails while no model may be asked.
	Errand   func(ctx context.Context, product string) (Errand, error)
	Redactor func() *redact.Redactor
	// Announce tells the owner. It keeps a record in the Store, and does not save.
	Announce func(subject, text string)
}

// An Intake is safe for concurrent use. With no product, it does nothing.
type Intake struct {
	Parts
	life context.Context
	// floor is held for a turn, so that no two overdraw the share together.
	floor await.Floor
	// shelving is held while the library changes.
	shelving sync.Mutex

	mutex    sync.Mutex
	products map[string]*product
}

// New returns an intake that works until life ends.
func New(life context.Context, parts Parts) *Intake {
	return &Intake{Parts: parts, life: life, floor: await.NewFloor(), products: map[string]*product{}}
}

// Serve begins to take a product's jobs, in place of any product of that name.
func (in *Intake) Serve(key wire.ProductKey) error {
	link, err := newLink(key, in.Dial)
	if err != nil {
		return err
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.stop(key.Name)
	in.products[key.Name] = in.start(link)
	return nil
}

// Remove forgets a product and its jobs. Its pages in the library stay.
func (in *Intake) Remove(ctx context.Context, name string) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.stop(name)
	in.Store.Together(func() {
		in.Store.Forget(troubleRecord, name)
		in.Store.Forget(failureRecord, name)
	})
	return in.Store.DropJobs(ctx, name)
}

// Close returns once all work has stopped.
func (in *Intake) Close() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for name := range in.products {
		in.stop(name)
	}
}

func (in *Intake) stop(name string) {
	if p := in.products[name]; p != nil {
		p.end()
		p.running.Wait()
		p.link.client.CloseIdleConnections()
		delete(in.products, name)
	}
}

func (in *Intake) served() (products []*product) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, name := range slices.Sorted(maps.Keys(in.products)) {
		products = append(products, in.products[name])
	}
	return products
}

// Try asks a product for a job and takes none, to tell whether its address and key are right.
func (in *Intake) Try(ctx context.Context, key wire.ProductKey) error {
	link, err := newLink(key, in.Dial)
	if err == nil {
		defer link.client.CloseIdleConnections()
		_, err = link.next(ctx, 0)
	}
	return err
}

// Products says how each is doing.
func (in *Intake) Products(ctx context.Context) ([]wire.ProductStatus, error) {
	all := []wire.ProductStatus{}
	for _, p := range in.served() {
		count, err := in.Store.CountJobs(ctx, p.Name, 24*time.Hour)
		if err != nil {
			return nil, err
		}
		waiting, err := p.jobsAt(ctx, written)
		if err != nil {
			return nil, err
		}
		trouble := cmp.Or(p.taking.trouble(), p.answering.trouble())
		all = append(all, wire.ProductStatus{Product: p.Product, Jobs: count, Waiting: len(waiting), Trouble: trouble})
	}
	return all, nil
}
