package abilities

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"aromba/worker/wording"
)

const (
	// maxPassage is how much of a page the model is shown at once.
	maxPassage = 8 << 10
	// A line that was looked for comes with this many after it.
	linesAfter = 15
)

var (
	unseenElements = strings.Fields("title script style noscript template svg iframe nav footer")
	blockElements  = strings.Fields("p div br hr li dt dd tr pre table section blockquote h1 h2 h3 h4 h5 h6")
)

// pageText returns the words of a page, without its links. It builds no tree, so nesting costs nothing.
func pageText(page string) string {
	var text strings.Builder
	unseen, preformatted := "", false
	for tokens := html.NewTokenizer(strings.NewReader(page)); ; {
		kind := tokens.Next()
		switch token := tokens.Token(); {
		case kind == html.ErrorToken:
			return text.String()
		case unseen != "":
			if kind == html.EndTagToken && token.Data == unseen {
				unseen = ""
			}
		case kind == html.TextToken && preformatted:
			text.WriteString(token.Data)
		case kind == html.TextToken:
			text.WriteString(strings.ReplaceAll(token.Data, "\n", " "))
		case kind == html.CommentToken:
		case kind == html.StartTagToken && slices.Contains(unseenElements, token.Data):
			unseen = token.Data
		case token.Data == "td" || token.Data == "th":
			text.WriteString(" ")
		case slices.Contains(blockElements, token.Data):
			text.WriteString("\n")
			if token.Data == "pre" {
				preformatted = kind == html.StartTagToken
			}
		}
	}
}

// passage returns the beginning of a text or, if something is wanted, the places that mention it.
func passage(text, wanted string) string {
	var shown strings.Builder
	remaining, sought := 0, strings.ToLower(wanted)
	for line := range strings.Lines(strings.ToValidUTF8(text, "")) {
		if line = strings.Join(strings.Fields(line), " "); line == "" {
			continue
		}
		if strings.Contains(strings.ToLower(line), sought) {
			if remaining == 0 && shown.Len() > 0 {
				shown.WriteString("…\n")
			}
			remaining = 1 + linesAfter
		}
		if remaining > 0 {
			remaining--
			shown.WriteString(line + "\n")
		}
		if shown.Len() > maxPassage {
			return wording.Cut(shown.String(), maxPassage, "\n[cut here: use find for a later part]")
		}
	}
	if shown.Len() == 0 && wanted != "" {
		return fmt.Sprintf("The page does not mention %.100q.", wanted)
	}
	return shown.String()
}
