package main

import (
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const mostContainers = 20

type fleet struct {
	Containers []container `json:"containers"`
	Running    int         `json:"running"`
	Total      int         `json:"total"`
	Unread     unread      `json:"unread,omitzero"`
}

type container struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Image  string `json:"image"`
	Status string `json:"status"`
	Ports  string `json:"ports,omitempty"`
}

func containersCommand(server *sdk.Server, _ []string) (any, error) {
	return containers(server, struct{}{})
}

func containers(server *sdk.Server, _ struct{}) (fleet, error) {
	all, skipped, err := listContainers(server)
	found := fleet{Containers: first(all, mostContainers), Total: len(all), Unread: skipped}
	for _, one := range all {
		if one.isUp() {
			found.Running++
		}
	}
	return found, err
}

// listContainers puts those in trouble first, and otherwise keeps Docker's order, newest first.
func listContainers(server *sdk.Server) ([]container, unread, error) {
	text, err := printed(server, "docker", "ps", "-a")
	all, skipped := parseContainers(text)
	slices.SortStableFunc(all, func(a, b container) int { return a.rank() - b.rank() })
	return all, skipped, err
}

func (c container) isUp() bool { return strings.HasPrefix(c.Status, "Up ") }

func (c container) rank() int {
	switch {
	case strings.HasPrefix(c.Status, "Restarting") || strings.Contains(c.Status, "(unhealthy)"):
		return 0
	case c.isUp():
		return 1
	case strings.HasPrefix(c.Status, "Exited (0)") || c.Status == "Created":
		return 3
	}
	return 2
}

// parseContainers reads each row from both ends. The columns do not line up with the header once
// a secret in a container's command has been redacted.
func parseContainers(text string) ([]container, unread) {
	header, body := splitHeader(text)
	afterNames := len(header) - 1 - slices.Index(header, "NAMES")
	return parseLines(body, func(line string) (container, bool) {
		var cells []string
		for text := range strings.SplitSeq(line, "  ") {
			if text = strings.TrimSpace(text); text != "" {
				cells = append(cells, text)
			}
		}
		at := len(cells) - 1 - afterNames
		if at < 4 || afterNames == len(header) {
			return container{}, false
		}
		found := container{ID: cells[0][:min(len(cells[0]), 12)], Image: cells[1], Status: cells[at-1]}
		if strings.Contains(found.Status, "/") {
			found.Status, found.Ports = cells[at-2], cells[at-1]
		}
		// A container that others link to is also listed under aliases, such as "web/db".
		for name := range strings.SplitSeq(cells[at], ",") {
			if isName(name) {
				found.Name = name
			}
		}
		return found, found.Name != ""
	})
}

// published lists the machine's ports that lead to the container.
func (c container) published() (ports []string) {
	for mapping := range strings.SplitSeq(c.Ports, ", ") {
		if outside, _, ok := strings.Cut(mapping, "->"); ok {
			ports = appendNew(ports, outside[strings.LastIndexByte(outside, ':')+1:])
		}
	}
	return ports
}

func (f fleet) String() string {
	var p phrase.Page
	if f.Total == 0 {
		p.Line("Docker has no containers.")
	} else {
		p.Line("%d of %s running", f.Running, phrase.Count(f.Total, "container"))
	}
	for _, one := range f.Containers {
		image, _, _ := strings.Cut(one.Image, "@")
		p.Paragraph("%s (%s)", phrase.Cut(one.Name, 60), phrase.Cut(image, 40))
		if ports := one.published(); len(ports) > 0 {
			p.Line("%s, on port %s", one.Status, phrase.Cut(strings.Join(ports, ", "), 40))
		} else {
			p.Line("%s", one.Status)
		}
	}
	if more := f.Total - len(f.Containers); more > 0 {
		p.Paragraph("And %d more. /logs NAME works for those too.", more)
	}
	f.Unread.tell(&p)
	return p.String()
}

func (c container) isRestarting() bool { return strings.HasPrefix(c.Status, "Restarting") }

func (c container) hasStopped() bool {
	return strings.HasPrefix(c.Status, "Exited") || c.Status == "Dead"
}

// inspect returns what Docker knows of containers, by name. One that has just gone is left out.
func inspect(server *sdk.Server, names []string) (map[string]map[string]string, error) {
	details := map[string]map[string]string{}
	if len(names) == 0 {
		return details, nil
	}
	all, err := wholeTable(server, parseProperties, append([]string{"docker", "inspect"}, names...)...)
	for _, detail := range all {
		details[strings.TrimPrefix(detail["Name"], "/")] = detail
	}
	if err != nil && strings.Contains(err.Error(), "No such container") {
		err = nil
	}
	return details, err
}

// awakeContainers lists all containers, but leaves a stopped Docker alone.
func awakeContainers(server *sdk.Server) ([]container, error) {
	if err := dockerAsleep(server); err != nil {
		return nil, err
	}
	return wholeTable(server, parseContainers, "docker", "ps", "-a")
}

// dockerAsleep returns dockerIsDown if a question to Docker's socket would have systemd start it.
func dockerAsleep(server *sdk.Server) error {
	exists := func(path string) bool {
		_, err := server.Measure(sdk.Measure{Path: path})
		return err == nil
	}
	if exists("/run/docker.pid") || !exists("/run/docker.sock") {
		return nil
	}
	if socket, _ := showUnits(server, "SubState", "docker.socket"); len(socket) == 1 && socket[0]["SubState"] == "listening" {
		return dockerIsDown
	}
	return nil
}
