package worker

import (
	"context"
	"log"
	"sync"
	"time"

	"aromba/internal/wire"
)

// A clock tells the time in the owner's zone, which it asks the Warden for when it is first needed.
type clock struct {
	warden *wire.Client
	mutex  sync.Mutex
	zone   *time.Location
}

func (c *clock) now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.zone == nil {
		ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
		defer stop()
		owners, err := wire.Zone.Send(ctx, c.warden, wire.None{})
		if err != nil {
			return time.Now().Local()
		}
		if c.zone, err = time.LoadLocation(owners.Name); err != nil {
			log.Printf("the owner's time zone cannot be used (%v), so the server's is; install tzdata", err)
		}
		if err != nil || owners.Name == "" {
			c.zone = time.Local
		}
	}
	return time.Now().In(c.zone)
}

func (c *clock) forget() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.zone = nil
}
