package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aromba/warden/policy"
)

// A job is one thing that systemd does to one unit.
type job struct {
	verb, unit string
	only       condition
}

// A condition says in which state of its unit a job has any effect.
type condition int

const (
	always condition = iota
	ifActive
	ifInactive
)

const dependents = "RequiredBy RequisiteOf BoundBy ConsistsOf"

// consequences are the further jobs that one of the verbs brings, for the units in these properties.
var consequences = []struct {
	verbs, properties, brings string
	only                      condition
}{
	{"start restart", "Requires Wants BindsTo Upholds", "start", ifInactive},
	{"start restart", "Conflicts ConflictedBy", "stop", ifActive},
	{"start restart stop", "OnSuccess OnFailure", "start", ifInactive},
	{"restart", dependents, "restart", ifActive},
	// A stop passes through an inactive unit to those that depend on it.
	{"stop", dependents + " PropagatesStopTo", "stop", always},
}

// endings are the properties that can name a reboot or a power-off.
const endings = "SuccessAction FailureAction StartLimitAction JobTimeoutAction"

// checkService looks past the name that was given: to its aliases, to what systemd does when it
// ends, and to every job that would follow from this one.
func checkService(ctx context.Context, systemctl, verb, unit string) error {
	for jobs, next := []job{{verb, unit, always}}, 0; next < len(jobs); next++ {
		current := jobs[next]
		shown, err := showUnit(ctx, systemctl, current.unit)
		if err != nil {
			return err
		}
		if active := shown.isActive(); current.only == ifActive && !active || current.only == ifInactive && active {
			continue
		}
		if err := current.judge(shown); err != nil && next > 0 {
			return fmt.Errorf("to %s %s would also %s %s, and %w", verb, unit, current.verb, current.unit, err)
		} else if err != nil {
			return err
		}
		for _, further := range current.brings(shown) {
			if !slices.Contains(jobs, further) {
				jobs = append(jobs, further)
			}
		}
	}
	return nil
}

func (j job) judge(shown properties) error {
	for _, name := range shown["Names"] {
		if !strings.HasSuffix(name, ".service") {
			continue
		}
		if _, err := policy.JudgeService(j.verb, name); err != nil && name != j.unit {
			return fmt.Errorf("%s is also called %s, and %w", j.unit, name, err)
		} else if err != nil {
			return err
		}
	}
	for _, ending := range shown.values(endings) {
		if ending != "none" {
			return fmt.Errorf("no action may %s %s: when it ends, systemd may take the server down (%s)", j.verb, j.unit, ending)
		}
	}
	return nil
}

func (j job) brings(shown properties) (further []job) {
	for _, row := range consequences {
		if slices.Contains(strings.Fields(row.verbs), j.verb) {
			for _, unit := range shown.values(row.properties) {
				further = append(further, job{row.brings, unit, row.only})
			}
		}
	}
	return further
}

// properties holds the words of each property of a unit.
type properties map[string][]string

func showUnit(ctx context.Context, systemctl, unit string) (properties, error) {
	wanted := "Names ActiveState " + endings
	for _, row := range consequences {
		wanted += " " + row.properties
	}
	// The root filesystem's unit is called -.mount.
	exit, text, err := ask(ctx, systemctl, "show", "--property="+strings.ReplaceAll(wanted, " ", ","), "--", unit)
	if err != nil {
		return nil, err
	}
	shown := properties{}
	for line := range strings.Lines(text) {
		name, values, _ := strings.Cut(line, "=")
		// systemd quotes a name that has an escape in it.
		shown[name] = strings.Fields(strings.NewReplacer(`"`, "", `\\`, `\`).Replace(values))
	}
	if exit.Status != 0 || len(shown["Names"]) == 0 {
		return nil, withLines(fmt.Errorf("systemd cannot say what %s is; see whether systemd is running", unit), exit.Stderr)
	}
	return shown, nil
}

func (p properties) values(names string) (values []string) {
	for name := range strings.FieldsSeq(names) {
		values = append(values, p[name]...)
	}
	return values
}

func (p properties) isActive() bool {
	return slices.ContainsFunc(p["ActiveState"], func(state string) bool { return state != "inactive" && state != "failed" })
}
