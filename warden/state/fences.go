package state

// A Fence is what is known of a fenced path.
type Fence struct {
	// Why is what the scan found there. It is empty for a fence of the owner's.
	Why string `json:"why,omitempty"`
}
