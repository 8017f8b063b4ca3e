// Package link is how a server and a relay talk: JSON frames on a WebSocket that the server opens.
//
// A server has two links, each with a token of its own. The Worker's carries talk. The Warden's
// carries cards, taps and /panic, and only what comes by it is marked as the Warden's. The relay
// knows a link by its token, and drops one that sends a frame of the other's.
//
// What must not be lost is repeated until it is acknowledged, and bears a number or an id by which a
// repeat is known. All else is sent once and never stored.
package link

import "time"

// TidyTime is the longest that a relay keeps a server that leaves waiting, while it tidies the chat.
const TidyTime = 6 * time.Second

// An Up frame goes from a server to the relay. One of its fields is set.
type Up struct {
	// Either link sends these.
	Post *Post `json:"post,omitempty"`

	// Only the Worker's link sends these.
	Answer *Answer   `json:"answer,omitempty"`
	Draft  *Draft    `json:"draft,omitempty"`
	Menu   []Command `json:"menu,omitempty"`
	Quote  *Quote    `json:"quote,omitempty"`
	// Listen asks for the Audio of the Said of this number.
	Listen int64 `json:"listen,omitempty"`

	// Only the Warden's link sends these.
	Standing *Standing `json:"standing,omitempty"`
	Toast    *Toast    `json:"toast,omitempty"`
	// Obeyed acknowledges the Order of this number.
	Obeyed int64 `json:"obeyed,omitempty"`
	// Busy shows that the Warden is at work on something that the owner waits for.
	Busy bool `json:"busy,omitempty"`
}

// A Down frame goes from the relay to a server. One of its fields is set.
type Down struct {
	// Posted acknowledges the Post with this id. Taken acknowledges the Answer to this number.
	Posted string `json:"posted,omitempty"`
	Taken  int64  `json:"taken,omitempty"`

	// Only the Worker's link gets these.
	Said  *Said      `json:"said,omitempty"`
	Talk  *GroupTalk `json:"talk,omitempty"`
	Audio *Audio     `json:"audio,omitempty"`

	// Only the Warden's link gets these.
	Chat  *Chat  `json:"chat,omitempty"`
	Tap   *Tap   `json:"tap,omitempty"`
	Order *Order `json:"order,omitempty"`
	// Delivered is the Key of a Post with Confirm, once Telegram has taken it. It is sent once.
	Delivered string `json:"delivered,omitempty"`
}

// Said is a message for the server from someone who may ask it. The relay sends it again on each new
// link until it has the Answer, so the Worker need store nothing.
type Said struct {
	// Number rises, and is never used again.
	Number int64  `json:"number"`
	Text   string `json:"text"`
	// Media is Telegram's word for what came with the text, such as "photo".
	Media string `json:"media,omitempty"`
	// HasAudio is set on a voice note that the relay can fetch.
	HasAudio bool `json:"has_audio,omitempty"`
	// Forwarded words are not the sender's own, and never a command.
	Forwarded bool `json:"forwarded,omitempty"`
	// Room names the group and topic that it was said in. It is empty in a private chat.
	Room string `json:"room,omitempty"`
}

// Stop is the command whose Said goes ahead of those that wait.
const Stop = "stop"

// An Answer ends the Said of its number. Its text is empty when only a card follows.
type Answer struct {
	Number int64 `json:"number"`
	Content
}

// A Draft is how the Answer to a number stands. The relay shows the latest when it has time to spare.
type Draft struct {
	Number int64 `json:"number"`
	// Text is Markdown, of which only the first MaxDraft bytes count.
	Text string `json:"text,omitempty"`
	// Working says what the owner is waiting for.
	Working string `json:"working,omitempty"`
}

// MaxDraft is about as much as one message can show.
const MaxDraft = 8 << 10

// Content is what a message shows.
type Content struct {
	Text string `json:"text,omitempty"`
	// Markdown is set for a model's words. Any other text is shown as it is.
	Markdown bool `json:"markdown,omitempty"`
	// Picture is a PNG.
	Picture []byte `json:"picture,omitempty"`
}

// A Post is a message that answers nothing. A link sends one at a time, and repeats it until it is Posted.
type Post struct {
	ID string `json:"id"`
	Content
	// Room, if set, is that of a Said. Any other Post goes where the server was last asked.
	Room string `json:"room,omitempty"`
	// Key, if set, names the message among its link's, so that a later Post changes it in place.
	Key string `json:"key,omitempty"`
	// Final says that no Post of this Key will follow. Delete also takes the message out of the chat.
	Final  bool `json:"final,omitempty"`
	Delete bool `json:"delete,omitempty"`
	// Urgent goes ahead of other chats' talk when Telegram's rate binds.
	Urgent bool `json:"urgent,omitempty"`
	// Alert gives a message of the Worker's that has a Key its buttons. An edit of it keeps its picture.
	Alert *Alert `json:"alert,omitempty"`

	// The rest is for the Warden's link only. A message with Buttons has a Key, and loses them at Until.
	Buttons [][]Button `json:"buttons,omitempty"`
	Until   time.Time  `json:"until,omitzero"`
	// Secret is never stored, and its picture cannot be forwarded or saved.
	Secret bool `json:"secret,omitempty"`
	// Confirm asks, of a Post with a Key, for a Delivered.
	Confirm bool `json:"confirm,omitempty"`
}

// An Alert chooses among AlertCommands. The relay labels their buttons itself, so that the Worker
// cannot draw a card or a keypad. An approver's tap arrives as a Said, such as "/fix 12".
type Alert struct {
	Number   int64    `json:"number"`
	Commands []string `json:"commands"`
}

// AlertCommands are all that an alert can offer.
var AlertCommands = []string{"fix", "explain", "snooze", "mute"}

// A Button gives its Data, of at most 64 bytes, to a Tap.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"data"`
}

// A Command is a line of the chat's menu.
type Command struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// GroupTalk is what people in a group say to each other.
type GroupTalk struct {
	Room string `json:"room"`
	Name string `json:"name"`
	Text string `json:"text"`
}

// Standing is the Warden's first frame on each link, and is sent again when its approvers change.
type Standing struct {
	// Approvers are those whom the owner has named.
	Approvers []Person `json:"approvers,omitempty"`
	// Start differs for each start of the Warden. A new one voids the buttons of every message but
	// those whose Key is in Lasting.
	Start   string   `json:"start"`
	Lasting []string `json:"lasting,omitempty"`
}

// A Chat is the relay's first frame on the Warden's link, and is sent again when it changes.
// Its Owner is zero until the pairing code has been sent.
type Chat struct {
	Owner Person `json:"owner,omitzero"`
	// Group is the title of a group, and empty for a private chat.
	Group string `json:"group,omitempty"`
	// Server is what the chat calls this server.
	Server string `json:"server"`
	// Trouble says why messages cannot reach the chat, such as that the bot is blocked, and what to do.
	Trouble string `json:"trouble,omitempty"`
}

// A Person is a Telegram user. The name is their own choice, and proves nothing.
type Person struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// A Tap is an approver's press of a button on one of the Warden's messages. It can come twice, with the same ID.
type Tap struct {
	ID   string `json:"id"`
	Key  string `json:"key"`
	Data string `json:"data"`
	By   Person `json:"by"`
}

// A Toast answers a Tap, and is seen only by whoever tapped.
type Toast struct {
	Tap  string `json:"tap"`
	Text string `json:"text,omitempty"`
	// Alert keeps it on the screen until it is dismissed.
	Alert bool `json:"alert,omitempty"`
}

// An Order is a chat command that is the Warden's, and never reaches the Worker. The relay sends it
// again on each new link until it is Obeyed.
type Order struct {
	Number int64  `json:"number"`
	Name   string `json:"name"`
	By     Person `json:"by"`
	// About is whose message the command was a reply to.
	About Person `json:"about,omitzero"`
}

// Orders are the Warden's commands.
var Orders = []Command{
	{"cards", "Show the cards that wait for an answer"},
	{"receipt", "What has happened since the last morning receipt"},
	{"approvers", "Who may approve; as a reply, name or remove that person"},
	{"panic", "Stop the assistant and every change, at once"},
}
