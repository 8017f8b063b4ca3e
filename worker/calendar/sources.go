package calendar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
	"aromba/worker/store"
)

const (
	maxCalendars = 10
	// A calendar is fetched when the Worker starts, and then this often, or sooner after a failure.
	refreshEvery, retryAfter = 30 * time.Minute, 10 * time.Minute
	// A shorter part of an address is a word such as calendar.ics, and no secret.
	leastSecret = 20
)

// An address is a calendar's table in the file of addresses.
type address struct {
	URL string `toml:"url"`
	// next is on the steady clock, so that setting the other can neither stop the fetches nor crowd them.
	next time.Time
}

// loadAddresses goes on without a damaged file. Its calendars then say that their address is gone.
func (c *Calendar) loadAddresses() {
	if store.ReadSecrets(c.File, &c.addresses) != nil {
		log.Printf("%s cannot be read; add its calendars again with \"aromba calendar add\"", c.File)
	}
	c.hold(c.addresses)
}

func (c *Calendar) hold(addresses map[string]address) {
	var secrets []string
	for _, saved := range addresses {
		if parsed, err := wire.CalendarAddress(saved.URL); err == nil {
			password, _ := parsed.User.Password()
			parts := strings.FieldsFunc(parsed.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) })
			parts = slices.DeleteFunc(append(parts, parsed.RequestURI()), func(part string) bool { return len(part) < leastSecret })
			secrets = append(append(secrets, parts...), parsed.Host+parsed.RequestURI(), password)
		}
	}
	c.Hide(secrets)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.addresses = addresses
}

// saveAddress removes a calendar's address if the new one is empty. Its caller holds c.changing.
func (c *Calendar) saveAddress(name, url string) error {
	addresses := map[string]address{}
	maps.Copy(addresses, c.addresses)
	addresses[name] = (address{url, time.Now().Add(refreshEvery)})
	if url == "" {
		delete(addresses, name)
	}
	err := store.SaveSecrets(c.File, addresses)
	if err == nil {
		c.hold(addresses)
		c.toFetch.Ring()
	}
	return err
}

// Add adds a calendar, or replaces the one of that name. One that cannot be read changes nothing.
func (c *Calendar) Add(ctx context.Context, added wire.NewCalendar) (wire.Calendar, error) {
	if err := errors.Join(wire.CheckCalendarName(added.Name), c.on(ctx)); err != nil {
		return wire.Calendar{}, err
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	if _, replaces := c.copies[added.Name]; !replaces && len(c.copies) >= maxCalendars {
		return wire.Calendar{}, wire.Errorf(wire.Limit, `there is room for %d calendars; "aromba calendar remove" makes more`, maxCalendars)
	}
	var file ics.File
	var host string
	var err error
	if added.URL != "" {
		file, host, err = c.fetch(ctx, added.URL)
	} else if file, err = ics.Read(bytes.NewReader(added.Content), c.Now().Location()); err != nil {
		err = fmt.Errorf("the file is of no use: %w; export it again, as iCalendar (.ics)", err)
	}
	if err == nil {
		err = c.keep(added.Name, host, file)
	}
	if err != nil {
		return wire.Calendar{}, fmt.Errorf("nothing was changed, since %w", err)
	}
	return c.copies[added.Name].Calendar, c.saveAddress(added.Name, added.URL)
}

// Remove forgets a calendar's address and its copy.
func (c *Calendar) Remove(name string) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := c.exists(name); err != nil {
		return err
	} else if err := errors.Join(c.saveAddress(name, ""), c.Store.ReplaceCalendar(name, nil)); err != nil {
		return err
	}
	c.note(func() { delete(c.copies, name) })
	return nil
}

func (c *Calendar) exists(name string) error {
	if _, exists := c.copies[name]; !exists {
		return wire.Errorf(wire.Missing, `there is no calendar of that name; "aromba calendar list" shows them`)
	}
	return nil
}

// note changes what is known of the copies. Its caller holds c.changing.
func (c *Calendar) note(change func()) {
	defer c.Store.Save()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
	c.Store.Keep(copiesRecord, "", c.copies)
}

// List returns the calendars by name.
func (c *Calendar) List() []wire.Calendar {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	list := []wire.Calendar{}
	for _, name := range slices.Sorted(maps.Keys(c.copies)) {
		one := c.copies[name].Calendar
		if one.Host != "" && c.addresses[name].URL == "" {
			one.Failure = `its address is gone; give it again with "aromba calendar add"`
		}
		list = append(list, one)
	}
	return list
}

// Refresh fetches a calendar now. A failure to is no error, but part of how it stands. A file stays as it is.
func (c *Calendar) Refresh(ctx context.Context, name string) (wire.Calendar, error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := errors.Join(c.exists(name), c.on(ctx)); err != nil || c.addresses[name].URL == "" {
		return c.copies[name].Calendar, err
	}
	saved := c.addresses[name]
	file, host, err := c.fetch(ctx, saved.URL)
	if err == nil {
		err = c.keep(name, host, file)
	}
	if ctx.Err() != nil {
		return wire.Calendar{}, ctx.Err()
	}
	c.note(func() {
		saved.next = time.Now().Add(refreshEvery)
		if last := c.copies[name]; err != nil {
			last.Failure, saved.next = c.clean(err.Error()), time.Now().Add(retryAfter)
			c.copies[name] = last
		}
		c.addresses[name] = saved
	})
	return c.copies[name].Calendar, nil
}

// refreshDue returns how long it is until the next is due.
func (c *Calendar) refreshDue(ctx context.Context) (wait time.Duration) {
	next := func(name string) (time.Duration, bool) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		return time.Until(c.addresses[name].next), c.addresses[name].URL != ""
	}
	for _, one := range c.List() {
		left, isFetched := next(one.Name)
		if !isFetched {
			continue
		} else if left <= 0 {
			c.Refresh(ctx, one.Name) // which fails only while the skill is off
			if left, _ = next(one.Name); left <= 0 {
				left = retryAfter
			}
		}
		if wait == 0 || left < wait {
			wait = left
		}
	}
	return wait
}
