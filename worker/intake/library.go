package intake

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"aromba/internal/wire"
	"aromba/worker/intake/instrument"
)

// maxLibrary is small, since every turn pays for the titles.
const maxLibrary = 50

type libraryPage struct {
	number int
	instrument.Instrument
}

func (p libraryPage) shown() wire.LibraryPage {
	return wire.LibraryPage{Number: p.number, Title: p.Draft.Title, Preview: p.Preview}
}

type library []libraryPage

func (in *Intake) library(ctx context.Context) (library, error) {
	rows, err := in.Store.Library(ctx)
	pages := make(library, len(rows))
	for i, row := range rows {
		pages[i].number = row.Number
		err = errors.Join(err, json.Unmarshal(row.Page, &pages[i].Instrument))
	}
	return pages, err
}

func (l library) page(number int) (libraryPage, error) {
	if at := slices.IndexFunc(l, func(page libraryPage) bool { return page.number == number }); at >= 0 {
		return l[at], nil
	}
	return libraryPage{}, wire.Errorf(wire.Missing, "the library has no page %d; choose one from its list", number)
}

// numberOf returns 0 unless the library has this very page.
func (l library) numberOf(page instrument.Instrument) int {
	if at := slices.IndexFunc(l, func(kept libraryPage) bool { return kept.Preview == page.Preview }); at >= 0 {
		return l[at].number
	}
	return 0
}

// shelve adds a page, unless it is there already. One with another's title stands beside that one.
func (in *Intake) shelve(ctx context.Context, page instrument.Instrument) (number int, err error) {
	pages, err := in.library(ctx)
	if number = pages.numberOf(page); err != nil || number != 0 {
		return number, err
	} else if len(pages) >= maxLibrary {
		return 0, wire.Errorf(wire.Limit, `the library is full at %d pages; make room with "aromba intake library NUMBER --remove"`, maxLibrary)
	}
	encoded, _ := json.Marshal(page)
	return in.Store.Shelve(ctx, encoded)
}

// Library answers [wire.Library].
func (in *Intake) Library(ctx context.Context, ask wire.Numbered) ([]wire.LibraryPage, error) {
	pages, err := in.library(ctx)
	if err == nil && ask.Number != 0 {
		page, err := pages.page(ask.Number)
		return []wire.LibraryPage{page.shown()}, err
	}
	shown := []wire.LibraryPage{}
	for _, page := range pages {
		shown = append(shown, page.shown())
	}
	return shown, err
}

// Forget answers [wire.ForgetPage]. Users keep the copies that they were sent.
func (in *Intake) Forget(ctx context.Context, ask wire.Numbered) (wire.LibraryPage, error) {
	in.shelving.Lock()
	defer in.shelving.Unlock()
	pages, err := in.library(ctx)
	if err != nil {
		return wire.LibraryPage{}, err
	}
	page, err := pages.page(ask.Number)
	if err == nil {
		err = in.Store.Unshelve(ctx, page.number)
	}
	return page.shown(), err
}
