package wire_test

import (
	"strings"
	"testing"

	"aromba/internal/wire"
)

func FuzzWhatIsTypedReadsBack(f *testing.F) {
	for _, seed := range []string{"7.30 pm", "$2,50", "<webcal://ann:x@example.com/a b.ics>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if at, err := wire.TimeOfDay(typed); err == nil {
			if again, _ := wire.TimeOfDay(at.Format("15:04")); !again.Equal(at) {
				t.Errorf("%v is read as %v", at, again)
			}
		}
		if limit, err := wire.ParseCap(typed); err == nil && !(limit.Daily > 0 && limit.Daily <= wire.MaxCap) {
			t.Errorf("the cap is %v", limit)
		}
		if address, err := wire.CalendarAddress(typed); err == nil && (address.Hostname() == "" || !strings.HasPrefix(address.String(), "http")) {
			t.Errorf("the address is %v", address)
		}
	})
}
