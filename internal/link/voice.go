package link

// Voice is the Media of a voice note. Its audio is fetched only when the Worker asks for it, and is never stored.
const Voice = "voice"

// MaxAudio is the size of the largest voice note.
const MaxAudio = 2 << 20

// What either end says of a note that it cannot pass on.
const (
	AudioTooLarge = "that voice note is over the limit of 2 MiB; send a shorter one"
	AudioLost     = "the relay could not pass that voice note on, and keeps no audio; send it again"
)

// Audio answers a Listen with the note's file, or else with why not.
type Audio struct {
	Number  int64  `json:"number"`
	Content []byte `json:"content,omitempty"`
	Trouble string `json:"trouble,omitempty"`
}

// A Quote shows what was heard in the Said of its number, ahead of the Answer. Only the first counts.
type Quote struct {
	Number int64  `json:"number"`
	Text   string `json:"text"`
}
