package wire

import (
	"fmt"
	"strings"
	"time"
)

// TimeOfDay reads one as people type it: 7, 07:30, 7.30 or 11 pm.
func TimeOfDay(typed string) (time.Time, error) {
	// Phones put a narrow space before "pm".
	text := strings.NewReplacer(" am", "am", " pm", "pm", " :", ":", ": ", ":").Replace(strings.ToLower(strings.Join(strings.Fields(typed), " ")))
	for _, layout := range []string{"15:04", "15.04", "15", "3:04pm", "3.04pm", "3pm"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.20q is not a time of day; write it like 7:30", typed)
}
