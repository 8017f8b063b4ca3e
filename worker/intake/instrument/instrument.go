// Package instrument checks a page that a model has written as data: text, fields, tables and formulas.
//
// [Check] makes what the product is sent and what the owner is shown in one pass, from the same
// values, so neither can hold anything that the other lacks.
package instrument

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/wire"
)

const (
	maxBlocks, maxOptions, maxColumns, maxRows = 40, 12, 6, 24
	// In characters.
	maxText, maxLabel, maxTitle, maxUnit = 500, 160, 80, 12
	maxDecimals                          = 6
	// maxNumber keeps every whole number exact, in any language.
	maxNumber = 1e15
)

// A Draft is a page as a model writes it, with formulas as text. A cell is a formula if it begins with "=".
type Draft = page[string, string]

// A Page is one as a product gets it, with formulas as trees.
type Page = page[Tree, Cell]

type page[Formula, Cell any] struct {
	Title  string                 `json:"title"`
	Blocks []block[Formula, Cell] `json:"blocks"`
}

type block[Formula, Cell any] struct {
	Kind     string   `json:"kind"`
	Text     string   `json:"text,omitempty"`
	Name     string   `json:"name,omitempty"`
	Value    *float64 `json:"value,omitempty"`
	Unit     string   `json:"unit,omitempty"`
	Options  []Option `json:"options,omitempty"`
	Formula  Formula  `json:"formula,omitzero"`
	Decimals *int     `json:"decimals,omitempty"`
	Columns  []string `json:"columns,omitempty"`
	Rows     [][]Cell `json:"rows,omitempty"`
}

// An Option is one of a choice's. The first is chosen at the start.
type Option struct {
	Text  string  `json:"text"`
	Value float64 `json:"value"`
}

// A Cell of a table has a formula, or else text.
type Cell struct {
	Text    string `json:"text,omitempty"`
	Formula Tree   `json:"formula,omitzero"`
}

// An Instrument is a page that has passed the checks.
type Instrument struct {
	// Draft has nothing left that the preview does not show, since later turns read it.
	Draft   Draft           `json:"draft"`
	Page    json.RawMessage `json:"page"`
	Preview string          `json:"preview"`
}

// A checker goes down a page, and keeps the first fault.
type checker struct {
	// values has each name so far, as it is when the page opens.
	values  map[string]float64
	preview []string
	fault   error
}

// Check returns an instrument, or says what the draft's author must change.
func Check(draft Draft) (Instrument, error) {
	if len(draft.Blocks) == 0 || len(draft.Blocks) > maxBlocks {
		return Instrument{}, fmt.Errorf("a page has 1 to %d blocks", maxBlocks)
	}
	c := &checker{values: map[string]float64{}}
	title := c.words("the title", draft.Title, maxTitle)
	c.show("[title] %s", title)
	kept, sent := Draft{Title: title}, Page{Title: title}
	for i := 0; i < len(draft.Blocks) && c.fault == nil; i++ {
		written, compiled := c.block(draft.Blocks[i])
		kept.Blocks, sent.Blocks = append(kept.Blocks, written), append(sent.Blocks, compiled)
		if c.fault != nil {
			c.fault = fmt.Errorf("block %d: %w", i+1, c.fault)
		}
	}
	preview := strings.Join(c.preview, "\n")
	if c.fault != nil {
		return Instrument{}, c.fault
	} else if len(preview) > wire.MaxPreview {
		return Instrument{}, fmt.Errorf("the page comes to %d bytes, and the owner must be able to read it whole; shorten it to %d", len(preview), wire.MaxPreview)
	}
	encoded, err := json.Marshal(sent)
	return Instrument{Draft: kept, Page: encoded, Preview: preview}, err
}

// block returns only the members that a block's kind has.
func (c *checker) block(given block[string, string]) (kept block[string, string], sent block[Tree, Cell]) {
	kept.Kind = given.Kind
	label := func() string {
		kept.Text = c.words("its text", given.Text, maxLabel)
		return kept.Text
	}
	unit := func() string {
		if strings.TrimSpace(given.Unit) != "" {
			kept.Unit = c.words("its unit", given.Unit, maxUnit)
		}
		return strings.TrimRight(" "+kept.Unit, " ")
	}
	decimals := func() int {
		if kept.Decimals = cmp.Or(given.Decimals, new(2)); *kept.Decimals < 0 || *kept.Decimals > maxDecimals {
			c.fail(fmt.Errorf("decimals goes from 0 to %d", maxDecimals))
			return 0
		}
		return *kept.Decimals
	}
	switch given.Kind {
	case "heading":
		c.show("[heading] %s", label())
	case "text":
		kept.Text = c.words("its text", given.Text, maxText)
		c.show("%s", kept.Text)
	case "number":
		kept.Value = cmp.Or(given.Value, new(0.0))
		kept.Name = c.declare(given.Name, *kept.Value)
		c.show("[number %s] %s: %s%s", kept.Name, label(), c.number(*kept.Value), unit())
	case "checkbox":
		kept.Name = c.declare(given.Name, 0)
		c.show("[checkbox %s] %s", kept.Name, label())
	case "choice":
		c.show("[choice %s] %s", given.Name, label())
		kept.Options = c.options(given.Options)
		if c.fault == nil {
			kept.Name = c.declare(given.Name, kept.Options[0].Value)
		}
	case "result":
		var value float64
		kept.Formula, sent.Formula, value = c.formula(given.Formula)
		kept.Name = c.declare(given.Name, value)
		c.show("[result %s] %s: %s%s [= %s]", kept.Name, label(), rounded(value, decimals()), unit(), kept.Formula)
	case "table":
		if strings.TrimSpace(given.Text) != "" {
			label()
		}
		c.show("%s", strings.TrimSpace("[table] "+kept.Text))
		kept.Columns, kept.Rows, sent.Rows = c.table(given.Columns, given.Rows, decimals())
	default:
		c.fail(fmt.Errorf("there is no kind %.20q; use heading, text, number, checkbox, choice, result or table", given.Kind))
	}
	sent.Kind, sent.Text, sent.Name, sent.Value, sent.Unit = kept.Kind, kept.Text, kept.Name, kept.Value, kept.Unit
	sent.Options, sent.Decimals, sent.Columns = kept.Options, kept.Decimals, kept.Columns
	return kept, sent
}

func (c *checker) options(given []Option) (kept []Option) {
	if len(given) < 2 || len(given) > maxOptions {
		c.fail(fmt.Errorf("a choice has 2 to %d options", maxOptions))
		return nil
	}
	for _, option := range given {
		option.Text = c.words("an option", option.Text, maxLabel)
		c.show("[option %s] %s", c.number(option.Value), option.Text)
		kept = append(kept, option)
	}
	return kept
}

func (c *checker) table(columns []string, rows [][]string, decimals int) (keptColumns []string, keptRows [][]string, sent [][]Cell) {
	isUneven := slices.ContainsFunc(rows, func(row []string) bool { return len(row) != len(columns) })
	if len(columns) == 0 || len(columns) > maxColumns || len(rows) == 0 || len(rows) > maxRows || isUneven {
		c.fail(fmt.Errorf("a table has 1 to %d columns and 1 to %d rows, each with a cell for every column", maxColumns, maxRows))
		return nil, nil, nil
	}
	for _, column := range columns {
		keptColumns = append(keptColumns, c.words("a column", column, maxLabel))
	}
	c.show("[columns] %s", strings.Join(keptColumns, " | "))
	for _, row := range rows {
		kept, cells, shown := make([]string, len(row)), make([]Cell, len(row)), make([]string, len(row))
		for i, cell := range row {
			if cell = strings.TrimSpace(cell); strings.HasPrefix(cell, "=") {
				text, tree, value := c.formula(cell)
				kept[i], cells[i].Formula, shown[i] = "="+text, tree, fmt.Sprintf("%s [= %s]", rounded(value, decimals), text)
			} else if cell != "" {
				cell = c.words("a cell", cell, maxLabel)
				kept[i], cells[i].Text, shown[i] = cell, cell, cell
			}
		}
		keptRows, sent = append(keptRows, kept), append(sent, cells)
		c.show("[row] %s", strings.Join(shown, " | "))
	}
	return keptColumns, keptRows, sent
}

func (c *checker) fail(fault error) { c.fault = cmp.Or(c.fault, fault) }

func (c *checker) show(format string, values ...any) {
	c.preview = append(c.preview, fmt.Sprintf(format, values...))
}

func (c *checker) words(what, text string, most int) string {
	text, err := plainWords(text, most)
	if err != nil {
		c.fail(fmt.Errorf("%s %w", what, err))
	}
	return text
}

func (c *checker) declare(name string, value float64) string {
	if _, taken := c.values[name]; taken {
		c.fail(fmt.Errorf("the name %s is taken; give each block its own", name))
	} else if !isName(name) {
		c.fail(fmt.Errorf("%.30q is no name; use up to %d of a-z, 0-9 and _, a letter first, and no word such as \"if\"", name, maxName))
	}
	c.values[name] = value
	return name
}

func (c *checker) formula(given string) (text string, tree Tree, value float64) {
	text = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(given), "=")), " ")
	tree, value, err := compile(text, c.values)
	c.fail(err)
	return text, tree, value
}

var errHuge = errors.New("a number may have up to 15 digits before its point")

func (c *checker) number(value float64) string {
	if math.Abs(value) >= maxNumber {
		c.fail(errHuge)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// rounded shows a dash for what is no number, such as a division by zero.
func rounded(value float64, decimals int) string {
	if !(math.Abs(value) < maxNumber) {
		return "–"
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
