package state

import (
	"bytes"
	"encoding/json"
	"maps"
)

// unknown holds the members that a later version wrote, so that a rollback and a second update lose
// none of them. A value is either such a member as it was written, or the unknown of a known object.
type unknown map[string]any

// unknownIn returns what a file has beyond the state that was read from it.
func unknownIn(content []byte, read *State) unknown {
	strict := json.NewDecoder(bytes.NewReader(content))
	strict.DisallowUnknownFields()
	if strict.Decode(new(State)) == nil {
		return nil
	}
	known, _ := json.Marshal(read)
	extra := beyond(content, known)
	delete(extra, "panicked") // which was understood, and is never written
	return extra
}

func members(object []byte) (found map[string]json.RawMessage) {
	json.Unmarshal(object, &found) // what is not an object has none
	return found
}

func beyond(written, known []byte) unknown {
	extra, knownMembers := unknown{}, members(known)
	for name, value := range members(written) {
		if knownValue, isKnown := knownMembers[name]; !isKnown {
			extra[name] = value
		} else if inner := beyond(value, knownValue); len(inner) > 0 {
			extra[name] = inner
		}
	}
	return extra
}

// addTo returns an object with the unknown members put back. Those of an object that is gone, such
// as a removed skill's, go with it.
func (u unknown) addTo(object json.RawMessage) json.RawMessage {
	if len(u) == 0 {
		return object
	}
	whole := map[string]json.RawMessage{}
	maps.Copy(whole, members(object))
	for name, extra := range u {
		switch value, has := whole[name]; extra := extra.(type) {
		case unknown:
			if has {
				whole[name] = extra.addTo(value)
			}
		case json.RawMessage:
			if !has {
				whole[name] = extra
			} else { // an object that had no known member, and has one now
				whole[name] = beyond(extra, value).addTo(value)
			}
		}
	}
	joined, _ := json.Marshal(whole)
	return joined
}
