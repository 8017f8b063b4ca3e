package warden

import (
	"context"
	"fmt"
	"io"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
)

// playWithin is how long the Worker may take to hand its samples over.
const playWithin = 30 * time.Second

// transcribe has whisper put a voice note into words. The journal gets only its length.
func (c *call) transcribe(ask wire.Recording) (heard wire.Transcript, err error) {
	if ask.Bytes <= 0 || ask.Bytes > wire.MaxSamples {
		return heard, wire.Errorf(wire.Limit, "a voice note has up to %.0f minutes of sound; send a shorter one", wire.LongestNote.Minutes())
	}
	c.line.Subject = fmt.Sprintf("%.0f s", float64(ask.Bytes)/(2*wire.SampleRate))
	if err := c.canCage(); err != nil {
		return heard, fmt.Errorf("whisper runs only in a cage: %w", err)
	}
	// One note at a time, and never in the way of more than one script tool.
	done, err := c.scripts.Take(c.ctx, []string{"/" + wire.VoiceSkill}, func() {})
	if err != nil {
		return heard, wire.Errorf(wire.Limit, "whisper did not get its turn in time; send the note again")
	}
	defer done()
	grant, err := c.grantOf(wire.VoiceSkill)
	if err != nil {
		return heard, err
	}
	job, err := chore.Whisper(grant.Settings(), grant.Manifest.Assets, grant.AssetsFolder())
	if err != nil {
		return heard, err
	}
	runner, err := c.runnerFor(job)
	if err != nil {
		return heard, err
	}
	// The cage has a longer limit of time than a request.
	wanted, unwanted := context.WithCancel(c.calm)
	defer unwanted()
	samples, err := c.takeSamples(wanted, ask.Bytes, unwanted)
	if err != nil {
		return heard, fmt.Errorf("the Worker did not hand the voice note over (%w); send it again", err)
	}
	if heard.Text, err = runner.Transcribe(wanted, job, wire.WAV(samples)); err != nil {
		c.line.Reason = "whisper gave no transcript" // its complaint could hold some of the words
	}
	return heard, err
}

// takeSamples takes no file from the Worker, so whisper parses nothing of its making. hungUp is
// called when the Worker has gone, or no longer waits for the words.
func (c *call) takeSamples(ctx context.Context, length int, hungUp func()) ([]byte, error) {
	late := time.AfterFunc(playWithin, hungUp)
	defer late.Stop()
	conn, err := wire.Play.Open(ctx, c.worker, wire.None{})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	samples := make([]byte, length)
	_, err = io.ReadFull(conn, samples)
	go func() {
		conn.Read(make([]byte, 1))
		hungUp()
	}()
	return samples, err
}
