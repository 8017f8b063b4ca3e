package manifests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Param is a value that a run is given. The script finds it in AROMBA_ and its name in capitals.
type Param struct {
	Name     string
	Type     string // int, text, path or bool
	Default  string
	Required bool // it has no default
}

// reservedParams would take the place of the variables that Aromba sets itself.
var reservedParams = []string{"asks", "home"}

// paramTypes check a value and return its one spelling.
var paramTypes = map[string]func(value string) (string, error){
	"text": func(value string) (string, error) { return value, nil },
	"path": CleanPath,
	"bool": func(value string) (string, error) {
		yes, err := yesOrNo(strings.TrimSpace(value))
		return strconv.FormatBool(yes), err
	},
	"int": func(value string) (string, error) {
		// It is written afresh, since a shell would read 010 as eight.
		number, err := strconv.ParseUint(strings.TrimSpace(value), 10, 63)
		if err != nil {
			return "", fmt.Errorf("%.40q is not a whole number from 0 up; write it like 30", value)
		}
		return strconv.FormatUint(number, 10), nil
	},
}

func (p *Param) spell(value string) (string, error) {
	if err := (Setting{Kind: TextSetting}).Check([]string{value}); err != nil {
		return "", err
	}
	return paramTypes[p.Type](value)
}

func (c *Chore) param(name string) *Param {
	if i := slices.IndexFunc(c.Params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return &c.Params[i]
	}
	return nil
}

func (c *Chore) readParam(value string) error {
	words, err := splitWords(value, "")
	if err != nil {
		return err
	} else if len(words) < 2 || len(words) > 3 {
		return errors.New(`write a name, a type and perhaps a default, like "days int 30"; a default with spaces needs quotes`)
	}
	param := Param{Name: strings.ToLower(words[0]), Type: strings.ToLower(words[1]), Required: len(words) == 2}
	switch err = CheckKey(param.Name); {
	case err != nil:
	case slices.Contains(reservedParams, param.Name):
		err = fmt.Errorf("AROMBA_%s is Aromba's own variable; choose another name", strings.ToUpper(param.Name))
	case c.param(param.Name) != nil:
		err = fmt.Errorf("%s is declared twice; keep one", param.Name)
	case paramTypes[param.Type] == nil:
		err = fmt.Errorf("%.40q is not a type; use int, text, path or bool", words[1])
	case !param.Required:
		param.Default, err = param.spell(words[2])
	}
	c.Params = append(c.Params, param)
	return err
}

// Values returns a value for every parameter, checked and in its one spelling: the one given, or
// else the default.
func (c *Chore) Values(given map[string]string) (map[string]string, error) {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		param := c.param(strings.ToLower(name))
		if param == nil {
			return nil, fmt.Errorf("%s has no parameter %.40q; it takes %s", c.Name, name, c.paramList())
		} else if _, twice := values[param.Name]; twice {
			return nil, fmt.Errorf("%s is given twice; keep one", param.Name)
		}
		var err error
		if values[param.Name], err = param.spell(given[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", param.Name, err)
		}
	}
	for _, param := range c.Params {
		if _, isGiven := values[param.Name]; isGiven {
			continue
		} else if param.Required {
			return nil, fmt.Errorf("%s needs %s=VALUE; it takes %s", c.Name, param.Name, c.paramList())
		}
		values[param.Name] = param.Default
	}
	return values, nil
}

func (c *Chore) paramList() string {
	if len(c.Params) == 0 {
		return "none"
	}
	var list []string
	for _, param := range c.Params {
		list = append(list, param.Name+" ("+param.Type+")")
	}
	return strings.Join(list, ", ")
}
