// Package voice turns a voice note into text. It decodes the Opus, and the Warden runs whisper on
// the samples. Neither writes any of it to a disk.
package voice

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"aromba/internal/wire"
)

// An Ear hears one note at a time. It is safe for concurrent use.
type Ear struct {
	Warden *wire.Client
	Skills func(context.Context) ([]wire.Skill, error)

	turn  sync.Mutex
	ready atomic.Pointer[sound]
}

// A sound's words are wanted until done is closed.
type sound struct {
	samples []byte
	done    <-chan struct{}
}

var errNoWords = wire.Errorf(wire.Invalid, "I heard no words in that voice note; say it again, closer to the microphone")

// Hear returns the words of a note, which it fetches only if it could hear it.
func (e *Ear) Hear(ctx context.Context, fetch func() ([]byte, error)) (none wire.Transcript, err error) {
	if err := e.checkOn(ctx); err != nil {
		return none, err
	}
	note, err := fetch()
	if err != nil {
		return none, err
	}
	e.turn.Lock()
	defer e.turn.Unlock()
	samples, err := Decode(note)
	if err != nil {
		return none, err
	} else if isSilent(samples) {
		return none, errNoWords
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	e.ready.Store(&sound{samples, ctx.Done()})
	defer e.ready.Store(nil)
	heard, err := wire.Transcribe.Send(ctx, e.Warden, wire.Recording{Bytes: len(samples)})
	if err != nil {
		return none, err
	}
	heard.Text, err = wordsOf(heard.Text)
	return heard, err
}

func (e *Ear) checkOn(ctx context.Context) error {
	skills, err := e.Skills(ctx)
	if at := slices.IndexFunc(skills, func(skill wire.Skill) bool { return skill.Name == wire.VoiceSkill }); at >= 0 && !skills[at].On {
		return wire.Errorf(wire.Refused, "I cannot listen yet: %s, in a terminal on the server", skills[at].Why)
	}
	return err
}

// Play gives the Warden the samples that it was asked about, and returns when their words are no longer wanted.
func (e *Ear) Play(to io.Writer) {
	if sound := e.ready.Load(); sound != nil {
		to.Write(sound.samples)
		<-sound.done
	}
}

// isSilent spares whisper a note in which it would make words up.
func isSilent(samples []byte) bool {
	const faintest = 32 // 60 dB under the loudest
	for sample := range slices.Chunk(samples, 2) {
		if level := int16(binary.LittleEndian.Uint16(sample)); level > faintest || level < -faintest {
			return false
		}
	}
	return true
}
