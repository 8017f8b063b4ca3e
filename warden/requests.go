package warden

import "aromba/internal/wire"

// A caller is known by the socket that it came through, and by its user.
type caller uint8

const (
	root      caller = 1 << iota // the terminal
	worker                       // the Worker for itself
	skill                        // the Worker under a skill's name
	dashboard                    // the dashboard
	telegram                     // the owner or an approver, on the Warden's own link to the relay
)

// The highest step at which a request works. The terminal's own work at every step. What does not
// work at cut is also interrupted by each step to Freeze or above, whoever asked for it.
// A card can be answered from the chat at Freeze only if the request that made it works there.
const slow, freeze, cut = wire.Slow, wire.Freeze, wire.Cut

// An effect decides when a request is journaled. A refused request always is.
type effect uint8

const (
	tells   effect = iota // of Aromba's own state: not journaled
	ships                 // like tells, but its text is a module, the policy or a new code's key, which redaction would spoil
	reads                 // journaled before its answer leaves
	changes               // runs alone, and is journaled before its change is made
	acts                  // takes as long as it needs, and journals each of its steps before making it
)

// requests is all that root can be asked. A row has the request, whose types are in package wire, who may
// send it, the highest step at which it works, its effect, and its handler. The dispatcher checks the caller, the
// step, the skill's standing, size and rate, and then redacts and journals. No handler repeats any of that.
//
// Three things reach the Warden from outside in another way: the relay's word on who has paired
// (hearOwner), the publisher's signed freeze or rotation of keys (hearNotices), and a chore's "do=" lines,
// which must be in the table of policy/actions.go.
var requests map[string]row

func init() { // not a declaration, because a chore's asks lead back here
	requests = table(
		// What a module asks, through the Worker. Its manifest narrows each.
		request(wire.Run, skill, cut, reads, (*call).run),
		request(wire.Read, skill, freeze, reads, (*call).read),
		request(wire.Search, skill, freeze, reads, (*call).search),
		request(wire.List, skill, cut, reads, (*call).list),
		request(wire.Stat, skill, cut, reads, (*call).stat),
		request(wire.Measure, skill, cut, reads, (*call).measure),
		request(wire.ListDisks, skill, cut, reads, (*call).listDisks),
		request(wire.ListOpen, skill, freeze, reads, (*call).listOpen),
		request(wire.FetchURL, skill, freeze, reads, (*call).fetchURL),
		request(wire.RunScript, skill, slow, reads, (*call).runScript),
		request(wire.ReadAsset, skill, freeze, reads, (*call).readAsset),
		request(wire.Instructions, skill, freeze, reads, (*call).instructions),
		request(wire.Scan, skill, freeze, reads, (*call).scan),
		request(wire.ListSites, skill, freeze, reads, (*call).listSites),
		request(wire.ListDeeds, skill, freeze, reads, (*call).listDeeds),
		request(wire.SeeApps, skill, freeze, reads, (*call).seeApps),

		// Aromba's own state.
		request(wire.Status, root|worker|dashboard, cut, tells, (*call).status),
		request(wire.LadderStep, worker, cut, tells, (*call).ladderStep),
		request(wire.Zone, root|worker|dashboard, cut, tells, (*call).timeZone),
		request(wire.Cap, worker, cut, tells, (*call).costCap),
		request(wire.Profile, root|worker, cut, tells, (*call).profile),
		request(wire.Hold, root, cut, tells, (*call).hold),

		// Fences, prod mode and probation. The dashboard can only add a fence.
		request(wire.Fences, root|worker, cut, tells, (*call).fences),
		request(wire.DescribeFences, root|worker|dashboard, cut, tells, (*call).describeFences),
		request(wire.AddFence, root|dashboard, cut, changes, (*call).addFence),
		request(wire.RemoveFence, root, cut, changes, (*call).removeFence),
		request(wire.ScanServer, root, cut, acts, (*call).scanServer),
		request(wire.ProdOn, root, cut, changes, (*call).turnProdOn),
		request(wire.ProdOff, root, cut, acts, (*call).turnProdOff),
		request(wire.EndProbation, root, cut, changes, (*call).endProbation),

		// Skills. Only the terminal installs one, or widens its permissions.
		request(wire.Skills, root|worker|dashboard, cut, tells, (*call).skills),
		request(wire.SkillsSince, worker, cut, tells, (*call).skillsSince),
		request(wire.FindSkill, worker, cut, tells, (*call).findSkill),
		request(wire.ShowSkill, root|dashboard, cut, tells, (*call).showSkill),
		request(wire.Module, worker, cut, ships, (*call).module),
		request(wire.SwitchSkill, root, cut, changes, (*call).switchSkill),
		request(wire.SetSetting, root, cut, changes, (*call).setSetting),
		request(wire.SetSecret, root, cut, changes, (*call).setSecret),
		request(wire.BlameSkill, worker, cut, changes, (*call).blameSkill), // for a crash; the second turns it off
		request(wire.InstallSkill, root, cut, acts, (*call).installSkill),
		request(wire.RollBackSkill, root, cut, acts, (*call).rollBackSkill),
		request(wire.RemoveSkill, root, cut, acts, (*call).removeSkill),
		request(wire.BringAssets, root, cut, acts, (*call).bringAssets),

		// Chores, and the runs that can be undone.
		request(wire.Chores, root|worker|dashboard, cut, tells, (*call).chores),
		request(wire.AddChore, root, cut, changes, (*call).addChore),
		request(wire.RemoveChore, root, cut, changes, (*call).removeChore),
		request(wire.TrustChore, root, cut, acts, (*call).trustChore),
		request(wire.Runs, root|dashboard, cut, tells, (*call).keptRuns),

		// What ends in a card. The Worker learns only that one was sent. The terminal needs none for a zone or a
		// cap, to switch a chore without lowering its colour, or to run one that may run unasked.
		request(wire.ProposeChore, root|worker, slow, acts, (*call).proposeChore), // or an app's restart, apply or rollback
		request(wire.ProposeCommand, root|worker, slow, acts, (*call).proposeCommand),
		request(wire.ProposeSwitch, root|worker, slow, acts, (*call).proposeSwitch),
		request(wire.SaveChore, worker, slow, acts, (*call).saveChore),
		request(wire.ProposeNote, worker, slow, acts, (*call).proposeNote),
		request(wire.ProposeUndo, root|worker, freeze, acts, (*call).proposeUndo),
		request(wire.ProposeFence, worker, freeze, acts, (*call).proposeFence),
		request(wire.ProposeZone, root|worker, slow, acts, (*call).proposeZone),
		request(wire.ProposeCap, root|worker, slow, acts, (*call).proposeCap),
		request(wire.ProposeSetting, worker, slow, acts, (*call).proposeSetting),
		request(wire.ProposeResume, worker, freeze, acts, (*call).proposeResume),
		request(wire.Security, root|worker, slow, acts, (*call).security),

		// Cards, on the owner's own links. An answer carries out what its card showed, and can add nothing to that.
		request(wire.Cards, root, cut, tells, (*call).cards),
		request(wire.Rehearsals, root, cut, tells, (*call).rehearsals),
		request(wire.OpenCards, telegram, cut, tells, (*call).openCards),
		request(wire.FindCard, telegram, freeze, tells, (*call).findCard),
		request(wire.AnswerCard, root|telegram, freeze, acts, (*call).answerCard),
		request(wire.Approvers, telegram, slow, acts, (*call).approvers),
		request(wire.Receipt, root|telegram, cut, tells, (*call).receiptSoFar),
		request(wire.SetReceipt, root, cut, changes, (*call).setReceipt),
		request(wire.ConfirmCard, root|telegram, cut, changes, (*call).confirmCard),

		// The PIN and the authenticator code.
		request(wire.PromptPIN, root|telegram, freeze, reads, (*call).promptPIN),
		request(wire.TryPIN, root|telegram, freeze, changes, (*call).tryPIN),
		request(wire.SetPIN, root, cut, changes, (*call).setPIN),
		request(wire.CodeKey, root|telegram, slow, ships, (*call).codeKey),
		request(wire.SaveCode, root|telegram, slow, changes, (*call).saveCode),
		request(wire.RemoveCode, root, cut, changes, (*call).removeCode),
		request(wire.TurnCodeOff, dashboard, slow, changes, (*call).turnCodeOff),

		// The ladder, and the integrity of Aromba's own files.
		request(wire.Panic, root|telegram, cut, changes, (*call).panic),
		request(wire.Disarming, root, cut, acts, (*call).disarm),
		request(wire.Resume, root, cut, changes, (*call).resume),
		request(wire.CheckIntegrity, root, cut, acts, (*call).checkIntegrity),
		request(wire.RepairIntegrity, root, cut, acts, (*call).repairIntegrity),
		request(wire.AcceptIntegrity, root, cut, acts, (*call).acceptIntegrity),

		// An app is named, and the Warden loads its manifest. One that runs as another user is changed by root alone.
		request(wire.Apps, root|dashboard, cut, tells, (*call).listApps),
		request(wire.FindApp, dashboard, cut, tells, (*call).findApp),
		request(wire.ShowApp, root|dashboard, cut, tells, (*call).showApp),
		request(wire.AppLogs, root|dashboard, cut, tells, (*call).appLogs),
		request(wire.PlanApp, root|dashboard, cut, reads, (*call).planApp),
		request(wire.SaveApp, dashboard, cut, reads, (*call).saveApp),
		request(wire.ApplyApp, root|dashboard, slow, acts, (*call).applyApp),
		request(wire.DeployApp, root|dashboard, slow, acts, (*call).deployApp),
		request(wire.RollBackApp, root|dashboard, slow, acts, rollBackApp),
		request(wire.StartApp, root|dashboard, slow, acts, startApp),
		request(wire.StopApp, root|dashboard, slow, acts, stopApp),
		request(wire.RestartApp, root|dashboard, slow, acts, restartApp),
		request(wire.CertifyApp, root|dashboard, slow, acts, certifyApp),
		request(wire.RemoveApp, root|dashboard, slow, acts, removeApp),
		request(wire.PlanAdoption, root, cut, reads, (*call).planAdoption),
		request(wire.AdoptApp, root, slow, acts, (*call).adoptApp),
		request(wire.UndoAdoption, root, slow, acts, undoAdoption),
		request(wire.AppSecret, root|dashboard, slow, acts, (*call).setAppSecret),

		// Releases. A rollback and a patch asked for at the terminal need no card.
		request(wire.Updates, root, cut, tells, (*call).updateStatus),
		request(wire.Update, root|worker, slow, acts, (*call).update),
		request(wire.GoBack, root, cut, acts, (*call).goBack),
		request(wire.SetReports, root, cut, changes, (*call).setReports),

		// The dashboard, and who may log in to it.
		request(wire.ShowDashboard, root|dashboard, cut, tells, (*call).showDashboard),
		request(wire.SetDashboard, root, cut, acts, (*call).setDashboard),
		request(wire.Users, root|dashboard, cut, tells, (*call).listUsers),
		request(wire.AddUser, root, cut, changes, (*call).addUser),
		request(wire.SetPassword, root, cut, changes, (*call).setPassword),
		request(wire.RemoveUser, root, cut, changes, (*call).removeUser),
		request(wire.LogIn, dashboard, cut, changes, (*call).logIn),
		request(wire.ChangeLogin, dashboard, cut, changes, (*call).changeLogin),

		// The chat, and the heartbeat.
		request(wire.HoldRelay, root, cut, tells, (*call).holdRelay),
		request(wire.Pair, root, cut, acts, (*call).pair),
		request(wire.Unpair, root, cut, acts, (*call).unpair),
		request(wire.SetHeartbeat, root, cut, acts, (*call).setHeartbeat),

		// A voice note, for whisper in a cage.
		request(wire.Transcribe, worker, slow, reads, (*call).transcribe),

		// Products, and the pages that are written for their users.
		request(wire.AllowProduct, root, cut, changes, (*call).allowProduct),
		request(wire.Occasions, root|worker, cut, tells, (*call).occasions),
		request(wire.ProposeOccasion, root, cut, acts, (*call).proposeOccasion),
		request(wire.ProposePage, root|worker, slow, acts, (*call).proposePage),
		request(wire.AnnouncePage, worker, slow, acts, (*call).announcePage),
		request(wire.OpenPages, worker, cut, tells, (*call).openPages),

		// The Worker's only way to the network. The terminal lists each host.
		request(wire.AllowAddress, root, cut, changes, (*call).allowAddress),
		request(wire.Hosts, root|worker|dashboard, cut, tells, (*call).openHosts),
		request(wire.Docs, root|worker, cut, tells, (*call).docs),
		request(wire.SetDocs, root, cut, changes, (*call).setDocs),
		request(wire.OwnAddresses, worker, slow, tells, (*call).ownAddresses),
		request(wire.Dial, worker, slow, reads, (*call).dial),
		request(wire.DialRelay, worker, cut, reads, (*call).dialRelay),
		request(wire.DialReleases, worker, cut, reads, (*call).dialReleases),

		// The journal.
		request(wire.AddLine, worker, cut, reads, (*call).addLine),
		request(wire.AddRootsLine, root, cut, reads, (*call).addRootsLine),
		request(wire.Journal, root, cut, tells, (*call).journalLines),
		request(wire.Verify, root, cut, tells, (*call).verify),

		// What the dashboard's pages show.
		request(wire.BrowseJournal, dashboard, cut, tells, (*call).browseJournal),
		request(wire.ShowRun, dashboard, cut, tells, (*call).showRun),
		request(wire.LastRuns, dashboard, cut, tells, (*call).lastRuns),
		request(wire.LastIntegrity, dashboard, cut, tells, (*call).lastIntegrity),
		request(wire.PolicyText, dashboard, cut, ships, (*call).policyText),
		request(wire.ShowHealth, dashboard, cut, tells, (*call).showHealth),
		request(wire.ShowTurns, dashboard, cut, tells, (*call).showTurns),
	)
}
