package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

type topInput struct {
	By     string `json:"by,omitempty" enum:"path,page,status,address,method,agent,referrer,hour"`
	Status string `json:"status,omitempty"`
	scope
}

// A field is a part of a request. Its plural is for headings.
type field struct{ name, plural string }

var fields = []field{{"path", "paths"}, {"page", "pages"}, {"status", "statuses"}, {"address", "addresses"},
	{"method", "methods"}, {"agent", "agents"}, {"referrer", "referrers"}, {"hour", "hours"}}

// fieldCalled takes a name or its plural.
func fieldCalled(word string) (field, bool) {
	at := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(word, f.name) || strings.EqualFold(word, f.plural) })
	return fields[max(at, 0)], at >= 0
}

// inQuotes allows for Apache, which escapes a quote with a backslash.
const inQuotes = `[^"\\]*(?:\\.[^"\\]*)*`

// requestPattern reads the common and combined formats as far as the field that is wanted.
// What follows that is free, and a virtual host may come first.
func requestPattern(by string) string {
	// Each step costs time on every line, so only the wanted field is picked out.
	pick := func(name, pattern string) string {
		if name == by {
			return "(?P<" + name + ">" + pattern + ")"
		}
		return pattern
	}
	// A user's name may have spaces, if no virtual host comes first.
	address := pick("address", `[^ ]+`)
	pattern := `^(?:` + address + ` - [^\[]*|(?:[^ ]+ )?` + address + ` [^ ]+ [^ ]+ )\[`
	if by == "hour" {
		pattern += `(?P<hour>[\d-]+T\d\d|[^:]*:\d\d)?`
	}
	// The first choice is only quicker than the second, which also fits what is no request at all.
	usual, odd := `[^"]*\d`, inQuotes
	if by == "method" || by == "path" || by == "page" {
		usual = pick("method", `[^ ]+`) + ` ` + pick("path", `[^ ]+`) + ` HTTP/\d\.\d`
		odd = pick("method", `[^ "]*`) + ` ?` + pick("path", `(?:[^ "\\]|\\.)*`) + inQuotes
	}
	if by == "page" {
		usual = `[^ ]+ (?P<page>[^ ?]+)[^ ]* HTTP/\d\.\d`
		odd = `[^ "]* ?(?P<page>(?:[^ ?"\\]|\\.)*)` + inQuotes
	}
	pattern += `[^"]*"(?:` + usual + `|` + odd + `)" (?P<status>\d\d\d)(?: |$)`
	if by == "agent" || by == "referrer" {
		pattern += `(?:[^ ]+ "` + pick("referrer", inQuotes) + `" "` + pick("agent", inQuotes) + `")?`
	}
	return pattern
}

var statusWords = regexp.MustCompile(`^(?i)[1-5][\dx][\dx](?:, ?[1-5][\dx][\dx]){0,9}$`)

func top(server *sdk.Server, input topInput) (report, error) {
	by, _ := fieldCalled(cmp.Or(input.By, "path"))
	scan := sdk.Scan{Filter: sdk.Filter{Pattern: requestPattern(by.name)}, By: []string{by.name}}
	r := report{By: by.name, heading: "Top " + by.plural, noun: "request"}
	if input.Status != "" {
		if !statusWords.MatchString(input.Status) {
			return r, sdk.Errorf(sdk.ErrInvalid, "%q is not a status; write it like 404, 5xx or 401,403", phrase.Cut(input.Status, 40))
		}
		status := strings.ToLower(input.Status)
		scan.Having = map[string]string{"status": "^(?:" + strings.NewReplacer("x", ".", ",", "|", " ", "").Replace(status) + ")"}
		r.condition = " with status " + status
	}
	tally, err := r.count(server, input.scope, accessLogs, scan)
	r.Unread, r.FirstUnread = tally.Unmatched, tally.FirstUnmatched
	return r, err
}

func trafficCommand(server *sdk.Server, words []string) (report, error) {
	var input topInput
	var secondFields []string
	extra, err := input.parse(server, words, func(word string) bool {
		switch by, isField := fieldCalled(word); {
		case isField && input.By == "":
			input.By = by.name
		case isField:
			secondFields = append(secondFields, word)
		case statusWords.MatchString(word):
			input.Status = strings.TrimPrefix(input.Status+","+word, ",")
		default:
			return false
		}
		return true
	})
	if err != nil {
		return report{}, err
	}
	const advice = "write it like /traffic address 5xx 1h"
	if len(secondFields) > 0 {
		return report{}, sdk.Errorf(sdk.ErrInvalid, "%q is a word too many; %s", secondFields[0], advice)
	} else if len(extra) > 0 {
		return report{}, sdk.Errorf(sdk.ErrInvalid, "neither %q nor %q is a time, a status or a field, and only one can be the log; %s",
			phrase.Cut(input.Path, 40), phrase.Cut(extra[0], 40), advice)
	}
	return top(server, input)
}
