// Package manifests holds strict models of what people write, and the rules that each must keep.
package manifests

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// decodeTOML fills into. It refuses a key that it has no field for, and a value of the wrong kind.
func decodeTOML(content []byte, into any) error {
	text, err := Text(content)
	if err != nil {
		return err
	}
	// The decoder takes keys in any letter case, and would let the later of two spellings win unseen.
	spellings := map[string]string{}
	for _, entry := range entriesOf(content) {
		key := strings.Join(entry.place, ".")
		field, err := entry.fits(reflect.TypeOf(into).Elem())
		folded := strings.ToLower(key)
		if last := entry.place[len(entry.place)-1]; field == reflect.TypeFor[literal]() {
			folded = strings.TrimSuffix(folded, strings.ToLower(last)) + last // http_proxy is not HTTP_PROXY
		}
		if earlier, seen := spellings[folded]; err == nil && seen && earlier != key {
			err = fmt.Errorf("it is also given as %q; keep one", earlier)
		}
		spellings[folded] = key
		if err != nil {
			return entry.fault(err)
		}
	}
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(into)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		return explain(malformed, text)
	}
	return err
}

// firstByte is how the decoder names a character, even one that has several.
var firstByte = LazyPattern(`U\+00[C-F][0-9A-F] '.'`)

// explain adds the next step to what the decoder says of text.
func explain(malformed *toml.DecodeError, text string) error {
	line, column := malformed.Position()
	var met rune
	if lines := strings.Split(text, "\n"); line <= len(lines) && column <= len(lines[line-1]) {
		met, _ = utf8.DecodeRuneInString(lines[line-1][column-1:])
	}
	message := strings.TrimPrefix(malformed.Error(), "toml: ")
	if met > unicode.MaxASCII {
		message = firstByte().ReplaceAllLiteralString(message, fmt.Sprintf("%#U", met))
	}
	switch message = printable(message); {
	case met != ' ' && unicode.Is(unicode.Zs, met):
		message = fmt.Sprintf("it has a no-break or other special space (%U), as text from a web page often does; type a plain space there", met)
	case strings.HasPrefix(message, "table ") && strings.HasSuffix(message, " already exists"):
		message += "; move these lines under its first heading"
	case !strings.Contains(message, "; "):
		message += `; write each key once, like key = "text", with straight quotes and plain spaces`
	}
	return fmt.Errorf("line %d: %s", line, message)
}

// A literal is text, a number or a boolean, kept as it was typed so that 3.10 does not become 3.1.
type literal struct{ text string }

func (l *literal) UnmarshalText(text []byte) error {
	l.text = string(text)
	return nil
}

// faultAt says where in content a value is at fault. For one that is absent, it names its table's line.
func faultAt(content []byte, place []string, err error) error {
	nearest, depth := entry{place: place}, 0
	for _, entry := range entriesOf(content) {
		shared := min(len(entry.place), len(place))
		if shared > depth && slices.EqualFunc(entry.place[:shared], place[:shared], strings.EqualFold) {
			nearest.line, depth = entry.line, shared
		}
	}
	return nearest.fault(err)
}

// An entry is a table, a value or an item of a list, as it was written.
type entry struct {
	// place is the path of keys that leads to it. An item's key is its index.
	place []string
	kind  unstable.Kind
	line  int
}

// entriesOf goes as far as the syntax is right, and leaves it to the decoder to say what is wrong.
func entriesOf(content []byte) (entries []entry) {
	var parser unstable.Parser
	lineOf := func(node *unstable.Node) int { return 1 + bytes.Count(parser.Data()[:node.Raw.Offset], []byte{'\n'}) }
	var add func(place []string, node *unstable.Node, line int)
	add = func(place []string, node *unstable.Node, line int) {
		if node.Raw.Length > 0 {
			line = lineOf(node)
		}
		switch node.Kind {
		case unstable.Table, unstable.ArrayTable, unstable.KeyValue:
			for key := node.Key(); len(place) < maxDepth && key.Next(); {
				place = append(slices.Clip(place), string(key.Node().Data))
				line = lineOf(key.Node())
			}
		}
		if node.Kind == unstable.KeyValue {
			node = node.Value()
		}
		entries = append(entries, entry{place, node.Kind, line})
		for i, inner := 0, node.Children(); len(place) < maxDepth && inner.Next(); i++ {
			if node.Kind == unstable.Array {
				add(append(slices.Clip(place), strconv.Itoa(i)), inner.Node(), line)
			} else if node.Kind == unstable.InlineTable {
				add(place, inner.Node(), line)
			}
		}
	}
	var table []string
	lengths := map[string]int{}
	text, _ := Text(content)
	for parser.Reset([]byte(text)); parser.NextExpression() && len(table) < maxDepth; {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			add(table, node, 0)
		} else {
			add(nil, node, 0)
			header := entries[len(entries)-1]
			table = header.place
			if header.kind == unstable.ArrayTable {
				list := strings.Join(table, ".")
				table = append(slices.Clip(table), strconv.Itoa(lengths[list]))
				entries = append(entries, entry{table, unstable.Table, header.line})
				lengths[list]++
			}
		}
	}
	return entries
}

// maxDepth is beyond any model's, and keeps the paths of a hostile manifest short.
const maxDepth = 16

// fits follows the entry's keys through a model, and checks the kind of value for the field that it finds there.
func (e entry) fits(model reflect.Type) (field reflect.Type, err error) {
	inTableOfNames := false
	for _, key := range e.place {
		outer := model
		if model, err = fieldOf(outer, key); err != nil && inTableOfNames && e.kind == unstable.Table {
			return nil, fmt.Errorf(`%w; a name with a dot needs quotes, like "model.bin"`, err)
		} else if err != nil {
			return nil, err
		}
		inTableOfNames = outer.Kind() == reflect.Map
	}
	if kinds, how := kindsOf(model); !slices.Contains(kinds, e.kind) {
		return nil, fmt.Errorf("this is the wrong kind of value; write %s", how)
	}
	return model, nil
}

func fieldOf(model reflect.Type, key string) (reflect.Type, error) {
	kinds, how := kindsOf(model)
	switch model = pointee(model); {
	case model.Kind() == reflect.Map, model.Kind() == reflect.Slice && strings.Trim(key, "0123456789") == "":
		return model.Elem(), nil
	case model.Kind() == reflect.Slice && slices.Contains(kinds, unstable.ArrayTable):
		return fieldOf(model.Elem(), key)
	case !slices.Contains(kinds, unstable.Table):
		return nil, fmt.Errorf("there is no table here; write %s", how)
	}
	var known []string
	for _, field := range reflect.VisibleFields(model) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name == "" || name == "-" {
			continue
		} else if known = append(known, name); name == strings.ToLower(key) {
			return field.Type, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a known key; use one of %s", key, strings.Join(known, ", "))
}

// kindsOf returns the kinds of value that fill a field, and how to write one.
func kindsOf(field reflect.Type) (kinds []unstable.Kind, how string) {
	switch field = pointee(field); {
	case field == reflect.TypeFor[literal]():
		return []unstable.Kind{unstable.String, unstable.Integer, unstable.Float, unstable.Bool}, "text in quotes"
	case reflect.PointerTo(field).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return []unstable.Kind{unstable.String}, "text in quotes, with its unit"
	case field.Kind() == reflect.String:
		return []unstable.Kind{unstable.String}, "text in quotes"
	case field.Kind() == reflect.Interface:
		return []unstable.Kind{unstable.String, unstable.Integer, unstable.Float}, "text in quotes, or a number"
	case field.Kind() == reflect.Bool:
		return []unstable.Kind{unstable.Bool}, "true or false, without quotes"
	case field.Kind() == reflect.Struct, field.Kind() == reflect.Map:
		return []unstable.Kind{unstable.Table, unstable.InlineTable}, "a [table] with its keys below it"
	case field.Kind() == reflect.Slice:
		if items, _ := kindsOf(field.Elem()); slices.Contains(items, unstable.Table) {
			return []unstable.Kind{unstable.Array, unstable.ArrayTable}, "a [[table]] for each"
		}
		return []unstable.Kind{unstable.Array}, `a list, like ["one", "two"]`
	}
	return []unstable.Kind{unstable.Integer, unstable.Float}, "a number, without quotes"
}

func pointee(field reflect.Type) reflect.Type {
	if field.Kind() == reflect.Pointer {
		return field.Elem()
	}
	return field
}

func (e entry) fault(err error) error {
	keys := slices.DeleteFunc(slices.Clone(e.place), func(key string) bool { return strings.Trim(key, "0123456789") == "" })
	if e.line == 0 {
		return fmt.Errorf("%s is missing: %w", strings.Join(keys, "."), err)
	}
	return fmt.Errorf("line %d: %.100s: %w", e.line, printable(strings.Join(keys, ".")), err)
}
