package main

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

type errorsInput struct {
	By       string `json:"by,omitempty" enum:"message,address"`
	Contains string `json:"contains,omitempty"`
	scope
}

const (
	// stamp is the time that begins a line: syslog's or Apache's, or any in digits.
	stamp = `\[?(?P<time>(?:[A-Z][a-z][a-z] ){1,2}[ \d]\d \d\d:[\d:.]+(?: \d{4})?|\d+[-/][\w:./+-]+(?: \d\d:[\d:.,]+)?(?: UTC)?)\]? `
	// messagePattern fits any line. It leaves out the time, syslog's host, and nginx's account of the request.
	messagePattern = `^(?P<line>(?:` + stamp + `)?(?P<message>.*), client: .*|` + stamp + `[a-z\d][^ ]* (?P<message>[^ ]+: .*)|(?:` + stamp + `)?(?P<message>.*))`

	address = `(?P<address>\d+\.\d+\.\d+\.\d+|(?:[\da-f]+:){7}[\da-f]+|[\da-f:]*::[\da-f:.]*[\da-f])\b`
	// addressPattern takes a web server's client, or else the last address, since sshd writes
	// whatever name was tried before the true one.
	addressPattern = `^(?P<line>(?:.*(?:, client:|\[client) |.*[ =\[])` + address + `.*)`

	trouble = phrase.Trouble + `|\[alert\]|invalid user|\[preauth\]`
)

var message = regexp.MustCompile(messagePattern)

func groupErrors(server *sdk.Server, input errorsInput) (report, error) {
	r, logs := report{By: cmp.Or(input.By, "message"), heading: "Top errors", noun: "error"}, errorLogs
	scan := sdk.Scan{Filter: sdk.Filter{Contains: input.Contains, Pattern: messagePattern}, By: []string{r.By}, Alike: true}
	if input.Contains == "" {
		scan.Having = map[string]string{"line": trouble}
	} else {
		r.heading, r.noun, r.condition = "Top messages", "line", " with "+strconv.Quote(phrase.Cut(input.Contains, 80))
	}
	if r.By == "address" {
		scan.Filter.Pattern, scan.Alike, logs = addressPattern, false, loginLogs
		r.heading, r.condition = "Top addresses", r.condition+" from an address"
	}
	_, err := r.count(server, input.scope, logs, scan)
	return r, err
}

func errorsCommand(server *sdk.Server, words []string) (report, error) {
	var input errorsInput
	text, err := input.parse(server, words, func(word string) bool {
		by, _ := fieldCalled(word)
		if by.name == "address" {
			input.By = by.name
		}
		return by.name == "address"
	})
	if err != nil {
		return report{}, err
	}
	input.Contains = strings.Join(text, " ")
	return groupErrors(server, input)
}

// timeAndMessage takes an example apart as the Warden did.
func timeAndMessage(line string) (time, text string) {
	for i, part := range message.FindStringSubmatch(line) {
		switch message.SubexpNames()[i] {
		case "time":
			time += part
		case "message":
			text += part
		}
	}
	return time, text
}
