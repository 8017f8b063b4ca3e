package voice

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"

	"aromba/internal/link"
	"aromba/internal/wire"
)

const (
	// Ogg counts in samples of 48 kHz, whatever was recorded.
	ticksPerSample = 48_000 / wire.SampleRate
	// longestPacket is 120 ms.
	longestPacket = wire.SampleRate * 120 / 1000
)

var (
	errNotOpus  = wire.Errorf(wire.Invalid, `that is not a voice note, which is Opus in an Ogg file; "opusenc IN.wav OUT.ogg" makes one`)
	errCutShort = wire.Errorf(wire.Invalid, "that voice note is cut short; send it again")
	errDamaged  = wire.Errorf(wire.Invalid, "that voice note is damaged; record it again")
	errTooLarge = wire.Errorf(wire.Limit, "%s", link.AudioTooLarge)
	errTooLong  = wire.Errorf(wire.Limit, "that voice note is over the limit of %.0f minutes; send a shorter one", wire.LongestNote.Minutes())
)

// Decode turns an Ogg Opus file into samples for [wire.WAV].
func Decode(note []byte) (samples []byte, err error) {
	// The relay sends a note again to a Worker that went down over it.
	defer func() {
		if recover() != nil {
			samples, err = nil, errDamaged
		}
	}()
	stream, err := unpack(note)
	if err != nil {
		return nil, err
	}
	decoder, err := opus.NewDecoderWithOutput(wire.SampleRate, 1)
	if err != nil {
		return nil, err
	}
	gain := math.Pow(10, float64(int16(stream.OutputGain))/(20*256)) // it is in 256ths of a decibel
	start, frame := 2*(int(stream.PreSkip)/ticksPerSample), make([]float32, longestPacket)
	for _, packet := range stream.packets {
		count, err := decoder.DecodeToFloat32(packet, frame)
		if err != nil {
			return nil, errDamaged
		}
		for _, sample := range frame[:count] {
			level := math.Round(float64(sample) * gain * -math.MinInt16)
			samples = binary.LittleEndian.AppendUint16(samples, uint16(int16(min(max(level, math.MinInt16), math.MaxInt16))))
		}
		// The pages may have understated it.
		if len(samples)-start > wire.MaxSamples+2*longestPacket {
			return nil, errTooLong
		}
	}
	// The encoder pads both ends.
	end := min(len(samples), 2*int(stream.ticks/ticksPerSample), start+wire.MaxSamples)
	return samples[min(start, end):end], nil
}

type stream struct {
	*oggreader.OggHeader
	packets [][]byte
	// ticks is where the sound ends.
	ticks uint64
}

// unpack reads all pages ahead of any decoding, so that a refusal is quick. It does not insist on
// the last page's mark, which a recorder that is stopped need not write.
func unpack(note []byte) (s stream, err error) {
	if len(note) > link.MaxAudio {
		return s, errTooLarge
	} else if !bytes.HasPrefix(note, []byte("OggS")) {
		return s, errNotOpus
	}
	rest := bytes.NewReader(note)
	pages, header, err := oggreader.NewWith(rest)
	s.OggHeader = header
	switch {
	case isEnd(err):
		return s, errCutShort
	case err != nil:
		return s, errNotOpus
	case header.Channels > 2 || pages.ChannelMapping().StreamCount > 1:
		return s, wire.Errorf(wire.Invalid, `that recording has %d channels; "opusenc --downmix-mono" makes a voice note of it`, header.Channels)
	}
	for {
		wasWhole := rest.Len() == 0
		packet, page, err := pages.ParseNextPacket()
		switch {
		case err == io.EOF && wasWhole && len(s.packets) > 0:
			return s, nil
		case isEnd(err):
			return s, errCutShort
		case err != nil:
			return s, errDamaged
		case bytes.HasPrefix(packet, []byte("OpusHead")):
			return s, wire.Errorf(wire.Invalid, "that file holds several recordings; send one at a time")
		case page.GranulePosition > uint64(wire.MaxSamples/2*ticksPerSample)+uint64(header.PreSkip):
			return s, errTooLong
		case len(packet) > 0 && (len(s.packets) > 0 || !bytes.HasPrefix(packet, []byte("OpusTags"))):
			s.packets = append(s.packets, packet)
			s.ticks = page.GranulePosition
		}
	}
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
