package wire

import "aromba/sdk/abi"

// What a module sends and receives travels on to the Warden unchanged, so the types are the ABI's.
type (
	Reply     = abi.Reply
	Error     = abi.Error
	ErrorKind = abi.ErrorKind

	Call    = abi.Call
	Offer   = abi.Offer
	Tool    = abi.Tool
	Command = abi.Command
	Watcher = abi.Watcher

	Effects  = abi.Effects
	Metric   = abi.Metric
	Alert    = abi.Alert
	Proposal = abi.Proposal

	RunArguments     = abi.Run
	ReadArguments    = abi.Read
	SearchArguments  = abi.Search
	MeasureArguments = abi.Measure
	ScanArguments    = abi.Scan
	FetchArguments   = abi.Fetch
	ScriptArguments  = abi.Script
	AssetArguments   = abi.Asset
	Path             = abi.Path
	Filter           = abi.Filter

	Excerpt = abi.Excerpt
	Exit    = abi.Exit
	Found   = abi.Found
	Match   = abi.Match
	Listing = abi.Listing
	Entry   = abi.Entry
	Tree    = abi.Tree
	Size    = abi.Size
	Tally   = abi.Tally
	Group   = abi.Group

	Response    = abi.Response
	Certificate = abi.Certificate
	Sites       = abi.Sites

	Period  = abi.Period
	History = abi.History
	Deed    = abi.Deed

	AppQuery = abi.AppQuery
	SeenApps = abi.Apps
	SeenApp  = abi.App

	Disks         = abi.Disks
	Filesystem    = abi.Filesystem
	Usage         = abi.Usage
	OpenArguments = abi.Open
	OpenFiles     = abi.OpenFiles
	OpenFile      = abi.OpenFile
)

const (
	ABIVersion = abi.Version
	FromEnd    = abi.FromEnd

	Refused = abi.Refused
	Missing = abi.Missing
	Invalid = abi.Invalid
	Limit   = abi.Limit
	Failed  = abi.Failed
	// Denied is a refusal of something that is never allowed, which the owner is told of.
	// It stays inside the Warden: callers see Refused.
	Denied ErrorKind = "denied"
)

// ErrorKinds are those that a caller can see.
var ErrorKinds = []ErrorKind{Refused, Missing, Invalid, Limit, Failed}

// The requests that a module can send.
const (
	Run       Request[RunArguments, Exit]       = abi.RunRequest
	Read      Request[ReadArguments, Excerpt]   = abi.ReadRequest
	Search    Request[SearchArguments, Found]   = abi.SearchRequest
	List      Request[Path, Listing]            = abi.ListRequest
	Stat      Request[Path, Entry]              = abi.StatRequest
	Measure   Request[MeasureArguments, Tree]   = abi.MeasureRequest
	Scan      Request[ScanArguments, Tally]     = abi.ScanRequest
	FetchURL  Request[FetchArguments, Response] = abi.FetchRequest
	RunScript Request[ScriptArguments, Exit]    = abi.ScriptRequest
	ReadAsset Request[AssetArguments, Excerpt]  = abi.AssetRequest
	ListSites Request[None, Sites]              = abi.SitesRequest
	ListDeeds Request[Period, History]          = abi.HistoryRequest
	SeeApps   Request[AppQuery, SeenApps]       = abi.AppsRequest
	ListDisks Request[None, Disks]              = abi.FilesystemsRequest
	ListOpen  Request[OpenArguments, OpenFiles] = abi.OpenRequest
)

// DecodeReply reads what [Client.Forward] returns.
func DecodeReply(message []byte) (Reply, error) { return abi.DecodeReply(message) }
