// Package manifests holds strict models of what people write, and the rules that each must keep.
package manifests

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// MaxSize is the size of the largest manifest.
const MaxSize = 64 << 10

// decodeTOML fills into, and refuses a key that it has no field for.
func decodeTOML(content []byte, into any) error {
	if len(content) > MaxSize {
		return fmt.Errorf("it is over the limit of %d KiB; shorten it", MaxSize>>10)
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return fmt.Errorf("line %d: %q is not a known key; %s", line, strings.Join(key, "."), keysNear(reflect.TypeOf(into).Elem(), key))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(malformed.Error(), "toml: "))
	}
	return err
}

// keysNear lists the keys of the table in which the path to key goes astray.
func keysNear(table reflect.Type, key []string) string {
	if table.Kind() == reflect.Map && len(key) > 1 {
		return keysNear(table.Elem(), key[1:])
	}
	if table.Kind() != reflect.Struct {
		return "remove it"
	}
	var known []string
	for field := range table.Fields() {
		name := field.Tag.Get("toml")
		if strings.EqualFold(name, key[0]) && len(key) > 1 {
			return keysNear(field.Type, key[1:])
		}
		known = append(known, name)
	}
	return "use one of " + strings.Join(known, ", ")
}
