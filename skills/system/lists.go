package main

import "slices"

// first is never nil, so that an empty list is [] in JSON.
func first[Item any](items []Item, most int) []Item {
	return append([]Item{}, items[:min(len(items), most)]...)
}

func reversed(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// only returns the items that are wanted, and leaves the list as it is.
func only[Item any](items []Item, wanted func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !wanted(item) })
}

func without(names, others []string) []string {
	return only(names, func(name string) bool { return !slices.Contains(others, name) })
}
