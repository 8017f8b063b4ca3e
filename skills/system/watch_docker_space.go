package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("docker_space", "Alerts when a container's log is huge, or Docker holds much unused space", time.Hour, watchDockerSpace)
}

const (
	gigabyte        = 1_000_000_000
	containerFolder = "/var/lib/docker/containers"
)

var hugeLogs = crowd{subject: "many logs", text: "%d containers have huge logs: %s.", recovery: "The containers' logs are small again.", fix: fix("container-logs")}

type dockerSpace struct {
	Counted   time.Time `json:"counted,omitzero"`
	Leftovers int64     `json:"leftovers,omitempty"`
	Threshold string    `json:"threshold,omitempty"`
}

func watchDockerSpace(server *sdk.Server, state dockerSpace) (dockerSpace, error) {
	if err := checkContainerLogs(server); err != nil {
		return state, err
	}
	const subject = "leftovers"
	isMuch := func() bool {
		return thresholds{"docker_leftovers_gb", 1}.judge(server, subject, float64(state.Leftovers)/gigabyte) > fine
	}
	// To answer, Docker walks every volume.
	if threshold := server.TextSetting("docker_leftovers_gb", ""); server.Now().Sub(state.Counted).Abs() >= day || threshold != state.Threshold || isMuch() {
		kinds, err := []int64(nil), dockerAsleep(server)
		if err == nil {
			kinds, err = wholeTable(server, byLine(parseLeftovers), "docker", "system", "df", "--format=json")
		}
		if unlessAbsent(err) != nil {
			return state, err
		} else if !errors.Is(err, dockerIsDown) {
			state = dockerSpace{Counted: server.Now(), Threshold: threshold}
		}
		for _, bytes := range kinds {
			state.Leftovers += bytes
		}
	}
	if isMuch() {
		server.Alert(sdk.Alert{Subject: subject, After: 1, Fix: fix("docker-leftovers"), Recovery: "Docker no longer holds much unused space.",
			Text: fmt.Sprintf("Docker holds about %s in unused images and build cache. The cleanup frees the cache and the unnamed images, and keeps those with a name.",
				wholeGigabytes(state.Leftovers))})
	}
	return state, nil
}

// parseLeftovers reads a line of "docker system df". Containers and volumes hold data, and count as nothing.
func parseLeftovers(line string) (bytes int64, ok bool) {
	var row struct{ Type, Reclaimable string }
	if json.Unmarshal([]byte(line), &row) != nil {
		return 0, false
	} else if row.Type != "Images" && row.Type != "Build Cache" {
		return 0, true
	}
	// As in "11.63GB (70%)".
	amount, _, _ := strings.Cut(row.Reclaimable, "B")
	digits := strings.TrimRight(amount, "kMGTP")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	power := slices.Index([]string{"", "k", "M", "G", "T", "P"}, amount[len(digits):])
	return int64(max(number, 0) * math.Pow(1000, float64(power))), err == nil
}

func checkContainerLogs(server *sdk.Server) error {
	tree, err := server.Measure(sdk.Measure{Path: containerFolder, Top: 50})
	if closedToUser(err) {
		return nil
	} else if err != nil {
		return err
	}
	var troubles []trouble
	var named []container
	for _, file := range tree.BiggestFiles {
		id, isLog := strings.CutSuffix(path.Base(file.Path), "-json.log")
		id = id[:min(len(id), 12)]
		if !isLog || (thresholds{"container_log_gb", 0.1}).judge(server, "log "+id, float64(file.Bytes)/gigabyte) == fine {
			continue
		}
		if named == nil {
			named, _ = awakeContainers(server) // the id will do
		}
		name := id
		if at := slices.IndexFunc(named, func(one container) bool { return one.ID == id }); at >= 0 {
			name = shortName(named[at].Name)
		}
		troubles = append(troubles, trouble{name, sdk.Alert{Subject: "log " + id, After: 1, Fix: hugeLogs.fix,
			Text:     fmt.Sprintf("The log of the container %s has grown to about %s. Docker never trims a log unless it is set up to.", name, wholeGigabytes(file.Bytes)),
			Recovery: "The log of the container " + name + " is small again."}})
	}
	hugeLogs.raise(server, troubles)
	return nil
}

func wholeGigabytes(bytes int64) string {
	if bytes < gigabyte {
		return phrase.Amount(bytes)
	}
	return fmt.Sprintf("%.0f GB", float64(bytes)/gigabyte)
}
