package wire

import "strings"

// The Worker's way to the network, which is through the Warden.
const (
	AllowAddress Request[Address, None]  = "network.allow"
	Hosts        Request[None, []string] = "network.hosts" // each host:port that may be dialled now
	Dial         Request[HostPort, None] = "network.dial"  // the connection then leads there

	// OwnAddresses has what the owner has saved that could name a host, and the sites that are served here.
	OwnAddresses Request[None, []string]       = "addresses"
	Docs         Request[None, []string]       = "web" // each host:port that the web tool may reach
	SetDocs      Request[DocsChange, []string] = "web.set"
)

// An Address is the one place that the Worker may reach for a purpose. No URL closes it.
type Address struct {
	Purpose string `json:"purpose"`
	URL     string `json:"url"`
}

// ForModel is the purpose of the model provider's address.
const ForModel = "model"

type HostPort struct {
	Address string `json:"address"`
}

// A DocsChange edits the list of documentation domains. The web tool is on while that has any.
type DocsChange struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// ListDomains writes endpoints as people do, without the port of HTTPS.
func ListDomains(endpoints []string) string {
	var domains []string
	for _, endpoint := range endpoints {
		domains = append(domains, strings.TrimSuffix(endpoint, ":443"))
	}
	return strings.Join(domains, ", ")
}
