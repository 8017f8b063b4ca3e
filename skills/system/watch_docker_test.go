package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
)

// runsWeb gives Docker one container. The details replace those of one that has just been made.
func (v *vigil) runsWeb(status string, details ...string) {
	v.Prints("docker ps", "CONTAINER ID   IMAGE   COMMAND   CREATED   STATUS   PORTS   NAMES\naaaaaaaaaaaa   shop   \"serve\"   3 days ago   "+status+"      web\n")
	now := time.Now().Format(time.RFC3339Nano)
	text := "Name=/web\n" + strings.Join(details, "\n") + "\n"
	for _, usual := range []string{"Created=" + now, "FinishedAt=" + now, "RestartPolicy=no"} {
		if key, _, _ := strings.Cut(usual, "="); !strings.Contains(text, key) {
			text += usual + "\n"
		}
	}
	v.Prints("docker inspect", text)
}

func TestHowContainersEnd(t *testing.T) {
	for details, want := range map[string]string{
		"ExitCode=1":                              "has stopped with error code 1",
		"ExitCode=137 OOMKilled=true":             "has stopped: it ran out of memory",
		"ExitCode=128 RestartPolicy=always":       "has stopped with error code 128",
		"ExitCode=0":                              "",
		"ExitCode=137":                            "",
		"ExitCode=143":                            "",
		"ExitCode=1 RestartPolicy=unless-stopped": "",
	} {
		shift(t, "docker", func(v *vigil) {
			v.Prints("docker logs", "listening\nbye\n")
			v.runsWeb("Up 3 days")
			v.pass(time.Hour)
			v.runsWeb("Exited (1) 1 second ago", strings.Fields(details)...)
			if standing := v.pass(time.Hour); want != "" {
				same(t, "alerts", len(standing), 1)
				v.said("The container web " + want + `. Its log says: "bye" [restart-container web]`)
			}
			v.runsWeb("Up 2 seconds")
			v.recovers(time.Minute)
		})
	}
}

func TestContainersThatNeverServed(t *testing.T) {
	shift(t, "docker", func(v *vigil) {
		v.runsWeb("Exited (1) 1 second ago", "ExitCode=1", "RestartCount=900")
		v.recovers(time.Hour)
		v.Prints("docker ps", recorded(t, "quoted/docker-ps"))
		v.recovers(time.Minute)
		v.runsWeb("Exited (2) 1 second ago", "ExitCode=2")
		same(t, "alerts that stand", len(v.pass(time.Hour)), 0)
		v.said("The container web has stopped with error code 2. [restart-container web]")
	})
}

func TestUnhealthyAndLoopingContainers(t *testing.T) {
	shift(t, "docker", func(v *vigil) {
		v.runsWeb("Up 3 days (unhealthy)", "RestartCount=40")
		v.pass(time.Hour)
		v.said("The container web is running, but does not pass its own health check. [restart-container web]")
		v.runsWeb("Up 4 seconds (health: starting)", "RestartCount=40")
		same(t, "alerts while it starts", len(v.pass(time.Minute)), 1)
		v.runsWeb("Up 3 minutes (healthy)", "RestartCount=41")
		v.recovers(time.Hour)

		restarts := 41
		v.pass(time.Hour, func() {
			restarts += 2
			v.runsWeb([]string{"Up 9 seconds", "Restarting (1) 5 seconds ago"}[restarts/2%2], fmt.Sprint("RestartCount=", restarts))
		})
		v.said("The container web keeps crashing and restarting. [restart-container web]")
		v.runsWeb("Up 5 minutes")
		v.recovers(6 * time.Minute)
	})
}

func TestAStoppedDockerIsNoAllClearAndIsNotWoken(t *testing.T) {
	for _, status := range []string{"Up 3 days", "Exited (1) 1 second ago"} {
		shift(t, "docker", func(v *vigil) {
			v.runsWeb("Up 3 days")
			v.run()
			v.runsWeb(status, "ExitCode=1")
			v.run()
			v.Tree("/run/docker.sock", sdk.Tree{})
			v.Prints("systemctl show", "SubState=listening\n")
			v.Requests = nil
			if err := v.Watch("docker"); err == nil || v.asked("docker ps") {
				t.Errorf("%s: got %v after %v", status, err, v.Requests)
			}
		})
	}
}

func TestDockersSpace(t *testing.T) {
	shift(t, "docker_space", func(v *vigil) {
		holds := func(images string, log int64) {
			v.Prints("docker system df", `{"Reclaimable":"`+images+` (70%)","Type":"Images"}
{"Reclaimable":"900GB (100%)","Type":"Local Volumes"}
{"Reclaimable":"512.3MB","Type":"Build Cache"}`)
			v.Reply(abi.MeasureRequest, containerFolder, sdk.Tree{BiggestFiles: []sdk.Size{{Path: containerFolder + "/a/aaaaaaaaaaaabb-json.log", Bytes: log}}}, "")
		}
		v.runsWeb("Up 3 days")
		holds("11.63MB", 1<<20)
		v.recovers(2 * time.Hour)
		same(t, "asked again within the day", v.asked("docker system df"), false)
		holds("21.5GB", 3<<30)
		v.pass(day)
		v.said("The log of the container web has grown to about 3 GB. Docker never trims a log unless it is set up to. [container-logs]",
			"Docker holds about 22 GB in unused images and build cache. The cleanup frees the cache and the unnamed images, and keeps those with a name. [docker-leftovers]")
		holds("0B", 0)
		v.recovers(time.Hour)
	})
}
