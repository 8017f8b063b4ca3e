package dashboard

import (
	"slices"

	"aromba/internal/wire"
)

const skillsPerPage, choresPerPage = 40, 50

// A chore has its last run, which is zero if it has had none.
type chore struct {
	wire.Chore
	Last wire.RunReport
}

func (v *view) chores() (chores []chore) {
	last := map[string]wire.RunReport{}
	for _, report := range ask(v, wire.LastRuns, wire.None{}) {
		last[report.Chore] = report
	}
	for _, listed := range ask(v, wire.Chores, wire.None{}) {
		chores = append(chores, chore{listed, last[listed.Name]})
	}
	return chores
}

func (v *view) skills() {
	v.draw("skills", "Skills and chores", facts{"Skills": partOf(v, "skills", skillsPerPage, ask(v, wire.Skills, wire.None{})),
		"Chores": partOf(v, "chores", choresPerPage, v.chores())})
}

func (v *view) skill() {
	skill := ask(v, wire.ShowSkill, wire.SkillName{Skill: v.name()})
	own := slices.DeleteFunc(v.chores(), func(c chore) bool { return c.Skill != skill.Name })
	v.draw("skill", skill.Name, facts{"Skill": skill, "Chores": partOf(v, "chores", choresPerPage, own)})
}
