package telegram

import (
	"slices"
	"strings"
	"unicode"
)

// A longer cell sticks out of its column rather than widen every row.
const maxColumnWidth = 32

// table returns the table that lines begin with, as aligned code, and how many lines it took.
// goldmark's own drops the cells of a row that has too many, and linking it costs 0.4 MiB at rest.
func table(lines []string) (Formatted, int) {
	if len(lines) < 2 || !strings.Contains(lines[0], "|") || !strings.Contains(lines[1], "|") {
		return Formatted{}, 0
	}
	rules := cells(lines[1])
	isNoRule := func(cell string) bool { return !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != "" }
	if slices.ContainsFunc(rules, isNoRule) || len(rules) != len(cells(lines[0])) {
		return Formatted{}, 0
	}
	rows := [][]string{cells(lines[0])}
	for _, line := range lines[2:] {
		if !strings.Contains(line, "|") {
			break
		}
		rows = append(rows, cells(line))
	}
	widths := make([]int, len(rules))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inline(cell).Text
			if i < len(widths) {
				widths[i] = max(widths[i], min(width(row[i]), maxColumnWidth))
			}
		}
	}
	var underline, drawn []string
	for _, width := range widths {
		underline = append(underline, strings.Repeat("-", width))
	}
	for _, row := range slices.Insert(rows, 1, underline) {
		for i, cell := range row[:min(len(row), len(widths))] {
			padding := strings.Repeat(" ", max(0, widths[i]-width(cell)))
			row[i] = cell + padding
			if strings.HasPrefix(rules[i], "-") && strings.HasSuffix(rules[i], ":") {
				row[i] = padding + cell
			}
		}
		drawn = append(drawn, strings.TrimRight(strings.Join(row, "  "), " "))
	}
	return Formatted{Text: strings.Join(drawn, "\n")}.Pre(""), len(drawn)
}

func cells(line string) []string {
	const escapedBar = "\x00" // which Unmarked has left nowhere else
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|")
	}
	return cells
}

// width guesses how many columns a cell takes in a font of fixed width.
func width(cell string) (columns int) {
	var last rune
	for _, r := range cell {
		switch {
		case extends(r) || last == joiner:
		case unicode.Is(unicode.Regional_Indicator, r):
			columns++
		case r >= 0x2600 && isEmoji(r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
			columns += 2
		default:
			columns++
		}
		last = r
	}
	return columns
}
