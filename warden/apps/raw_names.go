package apps

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

const (
	maxZones     = 4
	maxVariables = 16
	// maxOwnName is the longest that fits in nginx's table of variables as it comes.
	maxOwnName = 46
)

// An origin is what gives its value to a variable that the app's statements can change.
type origin int

const (
	fromQuery origin = iota
	fromPattern
	fromSet
	fromMap
)

// These are nginx's own variables that may be read. Any other could be another site's, and hold its secret.
const (
	requestVariables = `(http|cookie|upstream_http)_\w+|sent_http_content_type|(binary_|realip_)?remote_addr|remote_(port|user)|` +
		`host|https|scheme|uri|document_uri|is_args|status|msec|time_(iso8601|local)|content_(length|type)|ssl_(protocol|cipher)|` +
		`request_(uri|method|id|time|length|filename)|server_(name|port|protocol)|proxy_(host|port|add_x_forwarded_for)|upstream_(status|response_time)`
	queryVariables = `args|query_string|arg_\w+`
)

// ownName returns what a name of the app's is rendered as. Variables, zones and upstreams are
// shared by all of nginx, and the app's name alone is no safe prefix: "remote" would have
// $remote_addr, and "a" those of "a-b". With its length before it, it is.
func (r *rawText) ownName(written string) (string, error) {
	prefix := strings.ReplaceAll(r.App.Name, "-", "_") + "_"
	name := strings.ToLower(strings.ReplaceAll(written, "-", "_"))
	if rest, isStandIn := strings.CutPrefix(written, "APP_"); isStandIn {
		name = prefix + name[len(name)-len(rest):]
	}
	own := "app" + strconv.Itoa(len(r.App.Name)) + "_" + name
	if !strings.HasPrefix(name, prefix) || !matches(`\w+`, name) {
		return "", fmt.Errorf("the name %.40q could be nginx's or another site's; begin it with %s", written, prefix)
	} else if len(own) > maxOwnName {
		return "", fmt.Errorf("the name %.60q is too long for nginx; shorten it by %d", written, len(own)-maxOwnName)
	}
	return own, nil
}

// declare returns what a new variable is rendered as.
func (r *rawText) declare(written string, from origin) (string, error) {
	name, err := r.ownName(written)
	// A second map of one name could close a circle.
	if earlier, known := r.variables[name]; known && (earlier != from || from == fromMap) {
		return "", fmt.Errorf("$%s has its value from elsewhere already; choose another name", written)
	} else if !known && len(r.variables) == maxVariables {
		return "", fmt.Errorf("there are more than %d variables; use fewer", maxVariables)
	}
	r.variables[name] = from
	return name, err
}

// text judges the variables in a word, and counts them by their origin.
func (r *rawText) text(word *string) (counts map[origin]int, err error) {
	counts = map[origin]int{}
	*word = compiled(`\$([1-9]|\{\w*\}|\w*)`).ReplaceAllStringFunc(*word, func(use string) string {
		name := strings.Trim(use, "${}")
		own, _ := r.ownName(name)
		switch from, isOwn := r.variables[own]; {
		case isOwn:
			counts[from]++
			return strings.Replace(use, name, own, 1)
		case matches(`\$[1-9]`, use):
			counts[fromPattern]++
		case matches(queryVariables, strings.ToLower(name)):
			counts[fromQuery]++
		case !matches(requestVariables, strings.ToLower(name)):
			err = fmt.Errorf("%.40q is neither a usual variable of a request nor one that the app has defined above; define it in raw_http, or take it out", use)
		}
		return use
	})
	// nginx measures a text before it fills it in, and a map that runs in between changes the captures.
	if err == nil && counts[fromMap] > 0 && counts[fromPattern] > 0 {
		err = errors.New(`one word has both a capture and a map's variable; "set" a variable to the capture first`)
	}
	return counts, err
}

func (r *rawText) texts(values []string, _ scope) error {
	for i := range values {
		if _, err := r.text(&values[i]); err != nil {
			return err
		}
	}
	return nil
}

// storedText is text that can be read again. One that doubled at each step would fill the memory of all sites.
func (r *rawText) storedText(word *string) error {
	counts, err := r.text(word)
	if err == nil && counts[fromQuery]+counts[fromPattern]+counts[fromSet]+counts[fromMap] > 1 {
		err = errors.New("a value that is kept may hold only one capture, argument or variable of the app's; use fewer")
	}
	return err
}

func (r *rawText) set(values []string, _ scope) error {
	if len(values) != 2 || !matches(`\$\w+`, values[0]) {
		return errors.New("it takes a variable and one value; put the value in quotes")
	}
	name, err := r.declare(values[0][1:], fromSet)
	values[0] = "$" + name
	return cmp.Or(err, r.storedText(&values[1]))
}

// pattern judges a regular expression. A named group in one defines a variable for all of nginx.
func (r *rawText) pattern(word *string) (err error) {
	*word = compiled(`\(\*|\(\?(P?<\w+>|[:=!]|<[=!]|i[:)])?`).ReplaceAllStringFunc(*word, func(opening string) string {
		if _, written, isNamed := strings.Cut(opening, "<"); isNamed && strings.HasSuffix(written, ">") {
			name, fault := r.declare(strings.TrimSuffix(written, ">"), fromPattern)
			opening, err = "(?<"+name+">", cmp.Or(err, fault)
		} else if len(opening) == 2 {
			err = errors.New("a pattern may have plain and named groups, lookarounds and (?i); take out the other kind")
		}
		return opening
	})
	return err
}

func (r *rawText) zone(values []string, _ scope) error {
	if len(values) < 2 || !matches(aZone, values[1]) {
		return errors.New("its key comes first and its zone second; put each in a word of its own")
	}
	written, size, _ := strings.Cut(strings.TrimPrefix(values[1], "zone="), ":")
	name, err := r.ownName(written)
	if err := cmp.Or(err, r.texts(values[:1], scope{})); err != nil {
		return err
	} else if r.zones[written] != "" || len(r.zones) == maxZones {
		return fmt.Errorf("an app has up to %d zones, each with its own name; keep fewer", maxZones)
	}
	// A zone that changes its key passes nginx's test, and then fails every reload until a restart.
	r.zones[written] = fmt.Sprintf("%s_%08x", name, crc32.ChecksumIEEE([]byte(values[0])))
	values[1] = "zone=" + r.zones[written] + ":" + size
	return nil
}

func (r *rawText) limit(values []string, _ scope) error {
	written := strings.TrimPrefix(values[0], "zone=")
	if r.zones[written] == "" {
		return fmt.Errorf("%.40q is not a zone of the app's; define it in raw_http", written)
	}
	values[0] = strings.TrimSuffix(values[0], written) + r.zones[written]
	return nil
}
