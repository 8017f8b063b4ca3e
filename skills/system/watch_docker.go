package main

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("docker", "Alerts when a container has crashed, keeps crashing or is unhealthy", 2*time.Minute, watchDocker)
}

const mostWatchedContainers = 300

var failedContainers = crowd{subject: "many", text: "%d containers are in trouble: %s. /containers shows them.",
	recovery: "None of those containers is in trouble any more."}

type dockerState struct {
	Looked     time.Time        `json:"looked,omitzero"`
	Containers []containerWatch `json:"containers,omitempty"`
}

type containerWatch struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	// Served is set once a container of this name has been seen up, and so is meant to run.
	Served   bool    `json:"served,omitempty"`
	Stopped  bool    `json:"stopped,omitempty"`
	Restarts int64   `json:"restarts,omitempty"`
	Crashes  crashes `json:"crashes,omitzero"`
	// Death is how it ended, if that was a failure.
	Death string `json:"death,omitempty"`
	// Reason is looked up once for each incident, and ends the alert's first sentence.
	Reason string `json:"reason,omitempty"`
}

func watchDocker(server *sdk.Server, last dockerState) (dockerState, error) {
	listed, err := awakeContainers(server)
	isMeantToRun := func(c containerWatch) bool { return c.Served && !c.Stopped || c.Death != "" }
	if errors.Is(err, dockerIsDown) && slices.ContainsFunc(last.Containers, isMeantToRun) {
		return last, errors.New("the docker service is not running, so its containers are probably down too; start it with /run restart-unit unit=docker")
	} else if err != nil {
		return dockerState{Looked: server.Now()}, unlessAbsent(err)
	}
	listed = first(listed, mostWatchedContainers)
	next, known := dockerState{Looked: server.Now()}, map[string]containerWatch{}
	for _, one := range last.Containers {
		known[one.Name] = one
	}
	var unsettled []string
	for _, one := range listed {
		if was := known[one.Name]; was.ID != one.ID || was.Stopped != one.hasStopped() || one.isYoung() {
			unsettled = append(unsettled, one.Name)
		}
	}
	details, err := inspect(server, unsettled)
	if err != nil {
		return last, err
	}
	var troubles, accidents []trouble
	for _, one := range listed {
		watch := known[one.Name]
		if detail := details[one.Name]; detail != nil {
			watch.update(one, detail, last.Looked, next.Looked)
		}
		watch.Served = watch.Served || one.isUp()
		if watch.Stopped || !one.isRestarting() && watch.Crashes.over(server) {
			watch.Crashes = crashes{}
		}
		alert := watch.alert(server, one)
		if alert.Text == "" {
			watch.Reason = ""
		} else {
			if watch.Reason == "" && len(troubles)+len(accidents) < mostReasons {
				log, _ := printed(server, "docker", "logs", "--tail", "5", one.Name)
				watch.Reason = "." + lastWords(log)
			}
			alert.Text = "The container " + shortName(one.Name) + " " + alert.Text + cmp.Or(watch.Reason, ".")
			// What never ran for long may be a job, or someone's experiment.
			if alert.Once = watch.Death != "" && !watch.Served; alert.Once {
				accidents = append(accidents, trouble{one.Name, alert})
				watch.Death = ""
			} else {
				troubles = append(troubles, trouble{one.Name, alert})
			}
		}
		next.Containers = append(next.Containers, watch)
	}
	failedContainers.raise(server, troubles)
	crowd{subject: "many new", text: "%d new containers ended with an error: %s. /containers shows them."}.raise(server, accidents)
	return next, nil
}

// update takes in what "docker inspect" says. Nothing from before the first look counts.
func (w *containerWatch) update(listed container, detail map[string]string, looked, now time.Time) {
	restarts, _ := strconv.ParseInt(detail["RestartCount"], 10, 64)
	if w.ID != listed.ID {
		*w = containerWatch{Name: listed.Name, ID: listed.ID, Served: w.Served}
		if parseStamp(detail["Created"], now).Before(looked) {
			w.Restarts = restarts
		}
	}
	if restarts > w.Restarts && !looked.IsZero() {
		w.Crashes.add(restarts-w.Restarts, now)
		if w.Crashes.First.Equal(now) {
			w.Crashes.First = looked
		}
	}
	w.Restarts = restarts
	w.Stopped = listed.hasStopped()
	w.Death = ""
	if finished := parseStamp(detail["FinishedAt"], now); w.Stopped && !looked.IsZero() && finished.After(looked.Add(-time.Minute)) {
		w.Death = deathOf(detail)
	}
}

// deathOf is empty for a container that ended well or was stopped on purpose.
func deathOf(detail map[string]string) string {
	code := detail["ExitCode"]
	// Docker would have restarted these, unless they were told to stop or it could not start them.
	restartsItself := slices.Contains([]string{"always", "unless-stopped"}, detail["RestartPolicy"])
	couldNotStart := slices.Contains([]string{"127", "128", "255"}, code)
	switch {
	case code == "0", restartsItself && !couldNotStart:
		return ""
	case detail["OOMKilled"] == "true":
		return "has stopped: it ran out of memory"
	case slices.Contains([]string{"130", "137", "143"}, code): // Ctrl-C, and the two signals of "docker stop"
		return ""
	}
	return "has stopped with error code " + shortName(code)
}

// alert has only the end of a sentence as its Text, and none if all is well.
func (w containerWatch) alert(server *sdk.Server, listed container) sdk.Alert {
	alert := sdk.Alert{Subject: "container " + listed.Name, Fix: fix("restart-container", "container", listed.Name),
		Recovery: "The container " + shortName(listed.Name) + " is no longer in trouble."}
	switch {
	case w.Death != "":
		alert.Text, alert.After = w.Death, 1
	case w.Crashes.isLoop(server):
		alert.Text, alert.After = w.Crashes.String(), 1
	case strings.Contains(listed.Status, "(unhealthy)"),
		strings.Contains(listed.Status, "(health: starting)") && server.Alerting(alert.Subject):
		alert.Text = "is running, but does not pass its own health check"
	}
	return alert
}

// isYoung reports whether it may have been restarted since the last look.
func (c container) isYoung() bool {
	age := strings.TrimPrefix(c.Status, "Up ")
	return c.isRestarting() || c.isUp() && (strings.Contains(age, "second") ||
		slices.ContainsFunc([]string{"About a minute", "2 minutes", "3 minutes"}, func(short string) bool { return strings.HasPrefix(age, short) }))
}
