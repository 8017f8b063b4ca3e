package wire

import (
	"encoding/binary"
	"slices"
	"time"
)

// A voice note goes from the terminal to the Worker, which decodes it and asks the Warden for its words.
const (
	Hear       Request[VoiceNote, Transcript] = "hear"
	Transcribe Request[Recording, Transcript] = "voice.transcribe"
	// Play is how the Warden takes the samples, once it has room for them. The connection then
	// carries them, and stays open for as long as their words are wanted.
	Play Request[None, None] = "play"
)

// VoiceSkill is the name of the skill that brings whisper.
const VoiceSkill = "voice"

// Sound travels as whisper takes it: one channel of 16-bit samples, low byte first.
const (
	SampleRate = 16_000
	// LongestNote is the limit of a voice note, and MaxSamples the bytes that it then has.
	LongestNote = 5 * time.Minute
	MaxSamples  = 2 * SampleRate * int(LongestNote/time.Second)
)

// A VoiceNote is an Ogg Opus file.
type VoiceNote struct {
	Audio []byte `json:"audio"`
}

// A Recording says how many bytes of samples the Worker has ready.
type Recording struct {
	Bytes int `json:"bytes"`
}

// A Transcript is what was said, on one line.
type Transcript struct {
	Text string `json:"text"`
}

// Quoted is how a transcript is shown to whoever spoke.
func (t Transcript) Quoted() string { return "I heard: “" + t.Text + "”" }

// WAV puts samples in a file.
func WAV(samples []byte) []byte {
	const plain, channels, sampleBytes = 1, 1, 2
	format, _ := binary.Append(nil, binary.LittleEndian, []uint32{plain | channels<<16, SampleRate, SampleRate * sampleBytes, sampleBytes | 8*sampleBytes<<16})
	size := func(bytes int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(bytes)) }
	return slices.Concat([]byte("RIFF"), size(20+len(format)+len(samples)), []byte("WAVEfmt "), size(len(format)), format, []byte("data"), size(len(samples)), samples)
}
