package relay

import (
	"net/http"
	"testing"
	"time"

	fake "aromba/internal/testbed/faketelegram"
)

// A relay cannot tell days that it was down from a clock that was set ahead meanwhile.
func TestAStartUnderAWrongClockLosesAndRepeatsNothing(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		m.worker.hangUp()
		b.telegram.Inject(fake.Trouble{Method: "getUpdates", RetryAfter: 30})
		chat.Say(b.ada, "saved, and not yet confirmed")
		settle()
		b.stop()
		b.is(b.telegram.Pending(), 1)
		pass(3 * keep)
		b.start()
		settle()
		m.worker.connect()
		b.is(m.heard(), []string{"saved, and not yet confirmed"})
	})
}

// behind dates Telegram's replies an hour before the relay's clock.
type behind struct{ http.RoundTripper }

func (b behind) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Header.Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
	}
	return response, err
}

func TestACommandsAgeGoesByTelegramsClock(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		chat.Say(b.ada, "/old", fake.At(time.Now().Add(-70*time.Minute)))
		chat.Say(b.ada, "/new", fake.At(time.Now().Add(-time.Hour)))
		settle()
		b.is(m.heard(), []string{"/new"})
	}, func(options *Options) { options.HTTP.Transport = behind{options.HTTP.Transport} })
}
