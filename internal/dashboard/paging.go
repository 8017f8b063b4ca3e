package dashboard

import "strconv"

// A part is what a page shows of a long list.
type part struct {
	Items          any
	From, To, Of   int
	Previous, Next string
}

// skipped is how many of a list's items come before the part that was asked for.
func (v *view) skipped(list string) int {
	count, _ := strconv.Atoi(v.query(list))
	return min(max(count, 0), 1<<30)
}

func (v *view) place(list string, size, of int, items any) part {
	from := min(v.skipped(list), of)
	p := part{Items: items, From: min(from+1, of), To: min(from+size, of), Of: of}
	if from > 0 {
		p.Previous = v.at(list, strconv.Itoa(max(0, from-size))) + "#" + list
	}
	if p.To < of {
		p.Next = v.at(list, strconv.Itoa(p.To)) + "#" + list
	}
	return p
}

func partOf[Item any](v *view, list string, size int, items []Item) part {
	rest := items[min(v.skipped(list), len(items)):]
	return v.place(list, size, len(items), rest[:min(size, len(rest))])
}
