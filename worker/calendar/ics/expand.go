package ics

import (
	"slices"
	"time"
)

// A Budget is how many more days and times rules may look at. It is what ends an endless one.
type Budget int

// Each rule gets at most ruleBudget of the budget of a whole reading, or of a whole agenda. When others have
// used that up it still gets leastBudget, which is enough for an ordinary one.
const (
	leastBudget Budget = 400
	ruleBudget  Budget = 200_000
	UsualBudget Budget = 5_000_000
)

// each yields the rule's times from from up to to, in order, until yield returns false. It goes straight to
// from, however old the rule is, and so leaves COUNT and UNTIL to its caller. It reports whether the budget sufficed.
func (r *rule) each(from, to Wall, budget *Budget, yield func(Wall) bool) bool {
	from, to = max(from, r.start, Dawn), min(to, Horizon)
	floor := *budget - min(max(*budget, leastBudget), ruleBudget)
	spend := func(steps int) bool {
		*budget -= Budget(steps)
		return *budget > floor
	}
	isOver := false
	emit := func(at Wall) {
		isOver = isOver || at >= to || at >= from && !yield(at)
	}
	if !spend(len(r.hours)*len(r.minutes)*len(r.seconds) + len(r.minutes)*len(r.seconds)) {
		return false
	}
	offsets := r.offsets()
	var days []Wall
	for next := from.Midnight(); next < to && !isOver; {
		number, first, end := r.period(next)
		next = end
		if !spend(1) {
			return false
		} else if startNumber, _, _ := r.period(r.start); r.frequency >= Day && (number-startNumber)%r.interval != 0 {
			continue
		} else if r.positions == nil {
			first, end = max(first, from.Midnight()), min(end, to)
		}
		for days = days[:0]; first < end; first += Day {
			spend(1 + len(r.weekdays)/8)
			if year, month, _ := first.Face().Date(); r.months != nil && !slices.Contains(r.months, int(month)) {
				first = date(year, month+1, 0)
			} else if r.hasDay(first) {
				days = append(days, first)
			}
		}
		if r.frequency < Day && len(days) > 0 {
			days = r.slots(days[0], from, days[:0], spend)
		} else if r.positions != nil {
			spend(len(r.positions))
			for _, at := range r.pick(len(days) * len(offsets)) {
				emit(days[at/len(offsets)] + offsets[at%len(offsets)])
			}
			continue
		}
		for i := 0; i < len(days)*len(offsets) && !isOver; i++ {
			emit(days[i/len(offsets)] + offsets[i%len(offsets)])
			if !spend(1) {
				return false
			}
		}
	}
	return true
}

// offsets are the times within a day, or within a shorter period.
func (r *rule) offsets() []Wall {
	offsets := []Wall{0}
	for i, values := range [][]int{r.hours, r.minutes, r.seconds} {
		if unit := [...]Wall{hour, minute, 1}[i]; r.frequency > unit {
			var finer []Wall
			for _, offset := range offsets {
				for _, value := range values {
					finer = append(finer, offset+Wall(value)*unit)
				}
			}
			offsets = finer
		}
	}
	if r.frequency >= Day || r.positions == nil {
		return offsets
	}
	var picked []Wall
	for _, at := range r.pick(len(offsets)) {
		picked = append(picked, offsets[at])
	}
	return picked
}

// pick returns the places that BYSETPOS keeps of so many.
func (r *rule) pick(count int) (places []int) {
	for _, position := range r.positions {
		if position < 0 {
			position += count + 1
		}
		if 1 <= position && position <= count {
			places = append(places, position-1)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// slots appends the beginnings of a day's hours, minutes or seconds that the rule has.
func (r *rule) slots(day, from Wall, slots []Wall, spend func(int) bool) []Wall {
	step, anchor := r.frequency*r.interval, r.start-modulo(r.start, r.frequency)
	allows := func(values []int, value, unit Wall) bool {
		return r.frequency > unit || values == nil || slices.Contains(values, int(value))
	}
	first := max(day, from-modulo(from, r.frequency))
	for at := first + modulo(anchor-first, step); at < day+Day && spend(1); at += step {
		if since := at - day; allows(r.hours, since/hour, hour) && allows(r.minutes, since/minute%60, minute) && allows(r.seconds, since%60, 1) {
			slots = append(slots, at)
		}
	}
	return slots
}

// period returns the number and the bounds of the year, month, week or day that a time lies in.
func (r *rule) period(at Wall) (number, first, end Wall) {
	switch year, month, _ := at.Face().Date(); r.frequency {
	case yearly:
		return Wall(year), date(year, 1, 1), date(year+1, 1, 1)
	case monthly:
		return Wall(year*12 + int(month)), date(year, month, 1), date(year, month+1, 1)
	case weekly:
		first = r.weekOf(at)
		return (first - modulo(first, weekly)) / weekly, first, first + weekly
	}
	return at.Midnight() / Day, at.Midnight(), at.Midnight() + Day
}

func (r *rule) weekOf(at Wall) Wall {
	return at.Midnight() - modulo(Wall(at.Face().Weekday()-r.weekStart), 7)*Day
}

// A place is a day's in its month or year, or a week's in its year, counted from both ends: 1 is the first and -1 the last.
type place struct{ forward, back int }

func placeOf(at, first, end, unit Wall) place {
	return place{int((at-first)/unit) + 1, -int((end-1-at)/unit) - 1}
}

func (p place) isIn(list []int) bool {
	return list == nil || slices.Contains(list, p.forward) || slices.Contains(list, p.back)
}

func (r *rule) hasDay(day Wall) bool {
	face := day.Face()
	year, month, _ := face.Date()
	in := func(isMonth bool, unit Wall) place {
		if isMonth {
			return placeOf(day, date(year, month, 1), date(year, month+1, 1), unit)
		}
		return placeOf(day, date(year, 1, 1), date(year+1, 1, 1), unit)
	}
	isDay := func(w weekday) bool {
		return w.day == face.Weekday() && (w.nth == 0 || r.frequency < monthly || in(r.frequency == monthly || r.months != nil, weekly).isIn([]int{w.nth}))
	}
	return (r.weekdays == nil || slices.ContainsFunc(r.weekdays, isDay)) &&
		(r.monthDays == nil || in(true, Day).isIn(r.monthDays)) &&
		(r.yearDays == nil || in(false, Day).isIn(r.yearDays)) &&
		(r.weeks == nil || r.weekPlace(day).isIn(r.weeks))
}

// weekPlace goes by the year that has most of the week's days.
func (r *rule) weekPlace(day Wall) place {
	year := (r.weekOf(day) + 3*Day).Face().Year()
	return placeOf(day, r.weekOf(date(year, time.January, 4)), r.weekOf(date(year+1, time.January, 4)), weekly)
}
