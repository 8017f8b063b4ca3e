package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/sdk"
)

func TestEdgesOfAnAnswer(t *testing.T) {
	// quotes has so many bytes, in lines of a length.
	quotes := func(size, length, asked int) error {
		lines := slices.Repeat([]string{edge.Letters(length - 1)}, size/length)
		lines[0] += edge.Letters(size % length)
		return edge.Cut(!slices.Equal(budgetFor(asked, usualFileLines).fit(lines, ""), lines), nil)
	}
	edge.Try(t, usualBytes, "cut", func(size int) error { return quotes(size, 100, 0) })
	edge.Try(t, mostBytes, "cut", func(size int) error { return quotes(size, 100, 9999) })
	edge.Try(t, mostLines, "cut", func(size int) error { return quotes(2*size, 2, 9999) })
	edge.Try(t, longestLine, "cut", func(size int) error { return quotes(size+1, size+1, 0) })
}

func TestEdgesOfWatching(t *testing.T) {
	edge.Try(t, mostWatchedDisks, "cut", func(size int) error { return edge.Cut(len(ownDisks(make([]filesystem, size))) < size, nil) })
	// Each watcher is shown so many, and must then know each.
	try := func(most int, watcher, name string, show func(v *vigil, size int)) {
		edge.Try(t, most, "cut", func(size int) (err error) {
			shift(t, watcher, func(v *vigil) {
				show(v, size)
				v.Watch(watcher)
				known := fmt.Sprintf("%s %v", v.State[watcher], v.Requests)
				for i := range size {
					err = edge.Cut(!strings.Contains(known, fmt.Sprintf(name, i)), err)
				}
			})
			return err
		})
	}
	try(mostWatchedContainers, "docker", "web%d", func(v *vigil, size int) {
		v.runsWeb("Up 3 days")
		v.Prints("docker ps", "CONTAINER ID   IMAGE   COMMAND   CREATED   STATUS   PORTS   NAMES\n"+
			edge.Each(size, "aaaaaaaaaaaa   shop   \"serve\"   3 days ago   Up 3 days      web#\n", ""))
	})
	try(mostWatched, "services", "job%d.service", func(v *vigil, size int) {
		v.Prints("systemctl list-units", edge.Each(size, "job#.service loaded failed failed A job\n", ""))
		v.Prints("systemctl show", "")
	})
	try(mostSites, "sites", "a%d.test", func(v *vigil, size int) {
		v.Sites(sdk.Sites{URLs: strings.Fields(edge.Each(size, "http://a#.test", " "))})
	})
	try(mostAccessLogs, "site_errors", "/var/log/a%d.log", func(v *vigil, size int) {
		v.Sites(sdk.Sites{AccessLogs: strings.Fields(edge.Each(size, "/var/log/a#.log", " "))})
	})
}
