package alerts

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"aromba/internal/wire"
)

// Quiet hours are read off the owner's clock, in minutes after midnight, so a clock change needs no care.
// There are none if both ends are the same.
type Quiet struct{ From, Until int }

// ParseQuiet reads "23:00-07:00", "23 7", "from 11pm to 7am" or "off".
func ParseQuiet(text string) (quiet Quiet, err error) {
	if text = strings.ToLower(text); text == "off" || text == "none" || text == "hours off" {
		return quiet, nil
	}
	const clock = `([\d:.]+(?: ?[ap]m)?)`
	if found := regexp.MustCompile(`^(?:hours )?(?:from )?` + clock + `(?: *(?:-|–|—|to|until) *| )` + clock + `$`).FindStringSubmatch(text); found != nil {
		if found[2] == "24" || found[2] == "24:00" {
			found[2] = "0"
		}
		from, badFrom := wire.TimeOfDay(found[1])
		if until, badUntil := wire.TimeOfDay(found[2]); badFrom == nil && badUntil == nil {
			quiet = Quiet{minuteOf(from), minuteOf(until)}
		}
	}
	if quiet.From == quiet.Until {
		err = errors.New("give two different times, like this: /alerts quiet 23:00-07:00, or /alerts quiet off")
	}
	return quiet, err
}

func minuteOf(moment time.Time) int { return moment.Hour()*60 + moment.Minute() }

func (q Quiet) covers(now time.Time) bool {
	const day = 24 * 60
	return (minuteOf(now)-q.From+day)%day < (q.Until-q.From+day)%day
}

func (q Quiet) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", q.From/60, q.From%60, q.Until/60, q.Until%60)
}

// SetQuiet sets the quiet hours, and says what they now are.
func (d *Desk) SetQuiet(quiet Quiet) string {
	defer d.holdAndSave()()
	d.Quiet = quiet
	return d.quietWords()
}

func (d *Desk) quietWords() string {
	if d.Quiet == (Quiet{}) {
		return "No quiet hours. To set some:\n/alerts quiet 23:00-07:00"
	}
	return fmt.Sprintf("Quiet hours are %s, when only critical alerts ring. It is %s now; if not, see /timezone.", d.Quiet, d.now.Format("15:04"))
}
