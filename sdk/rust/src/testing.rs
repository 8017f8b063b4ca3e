//! Runs a skill's tools, commands and watchers under `cargo test`, with no module and no Warden.
//!
//! A [`Machine`] only plays back canned replies. It applies no filter, redaction or permission, so
//! check what the skill asked for in [`Machine::requests`].

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use crate::server::Host;
use crate::*;

/// Stands in for the server. It starts empty: a program or path that has no canned reply is [`Kind::Missing`].
///
/// A reply is canned for a path, an address, the name of a script or asset, or a command's first
/// words. If several fit, the last wins.
#[derive(Default)]
pub struct Machine {
    /// The time, which stands still unless the test moves it.
    pub now: Time,
    /// The time zone, in seconds east of UTC.
    pub utc_offset: i32,
    /// The subjects for which a watcher's [`Server::alerting`] is true.
    pub alerting: Vec<String>,
    /// What the skill has kept. It is carried from call to call.
    pub state: BTreeMap<String, Json>,
    /// From the latest call, and empty if that failed.
    pub alerts: Vec<Alert>,
    /// From the latest call, and empty if that failed.
    pub metrics: Vec<Metric>,
    /// From the latest call, and empty if that failed.
    pub proposals: Vec<Proposal>,

    skill: Skill,
    settings: BTreeMap<String, Vec<String>>,
    replies: Vec<Canned>,
    requests: RefCell<Vec<Request>>,
}

/// One thing that the skill asked of its [`Server`].
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The name in the ABI, such as `run`.
    pub name: String,
    /// The path, address or name, or the command's words with spaces between.
    pub subject: String,
    /// The filter, or the default.
    pub filter: Filter,
    /// All that was sent.
    pub arguments: Json,
}

struct Canned {
    request: String,
    subject: String,
    reply: Result<Answer>,
}

impl Canned {
    fn fits(&self, request: &Request) -> bool {
        let rest = request.subject.strip_prefix(&self.subject);
        (self.reply.is_err() || self.request == request.name)
            && rest.is_some_and(|rest| rest.is_empty() || request.name == "run" && rest.starts_with(' '))
    }
}

impl Machine {
    /// Returns an empty machine that has the skill.
    pub fn new(skill: Skill) -> Self {
        let now = Time::default() + UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { skill, now, ..Self::default() }
    }

    /// Saves the values of a setting.
    pub fn set(&mut self, setting: &str, values: &[&str]) {
        let values = values.iter().map(|&value| value.into());
        self.settings.insert(setting.into(), values.collect());
    }

    /// Cans any reply: what the [`Server`]'s method for that request is to return.
    pub fn reply(&mut self, request: &str, subject: &str, reply: impl Data) {
        let data = reply.to_json();
        let text = data["text"].as_str().unwrap_or_default().into();
        self.can(request, subject, Ok(Answer { data, text }));
    }

    /// Makes a command succeed with this output.
    pub fn prints(&mut self, command: &str, output: &str) {
        self.reply("run", command, lines(output));
    }

    /// Makes a command end with this status and standard error.
    pub fn exits(&mut self, command: &str, status: i32, stderr: &str) {
        let stderr = stderr.into();
        self.reply("run", command, Output { status, stderr, ..Output::default() });
    }

    /// Makes a text file that can be read and described.
    pub fn file(&mut self, path: &str, text: &str) {
        self.entry(path, EntryKind::File, text.len() as u64);
        self.reply("read", path, lines(text));
    }

    /// Makes a folder that can be listed and described.
    pub fn folder(&mut self, path: &str, entries: Vec<Entry>) {
        self.entry(path, EntryKind::Folder, 0);
        self.reply("list", path, Listing { entries, more: false });
    }

    /// Makes a path measure as this tree.
    pub fn tree(&mut self, path: &str, mut tree: Tree) {
        tree.path = path.into();
        self.reply("measure", path, tree);
    }

    /// Makes these the filesystems that are mounted.
    pub fn filesystems(&mut self, filesystems: Vec<Filesystem>) {
        self.reply("filesystems", "", Disks { filesystems, more: false });
    }

    /// Makes these the files that are open under a path or, if that is empty, anywhere.
    pub fn open_files(&mut self, path: &str, files: Vec<OpenFile>) {
        self.reply("open", path, OpenFiles { files, ..OpenFiles::default() });
    }

    /// Makes any scan of a path find these groups.
    pub fn log(&mut self, path: &str, groups: Vec<Group>) {
        let lines = groups.iter().map(|group| group.count).sum();
        self.reply("scan", path, Tally { lines, groups, ..Tally::default() });
    }

    /// Makes an address answer with this status and body. For headers or a certificate, give
    /// [`reply`](Self::reply) a [`Response`].
    pub fn page(&mut self, address: &str, status: u16, body: &str) {
        let (url, text) = (address.into(), body.into());
        self.reply("fetch", address, Response { url, status, text, ..Response::default() });
    }

    /// Makes the machine serve these sites.
    pub fn sites(&mut self, sites: Sites) {
        self.reply("sites", "", sites);
    }

    /// Makes these the hosted apps, each with the same log.
    pub fn apps(&mut self, log: &str, apps: Vec<App>) {
        self.reply("hosted", "", Apps { apps: apps.clone(), text: String::new() });
        for app in apps {
            self.reply("hosted", &app.name.clone(), Apps { apps: vec![app], text: log.into() });
        }
    }

    /// Makes these what Aromba has done, in any period.
    pub fn history(&mut self, deeds: Vec<Deed>) {
        self.reply("history", "", History { deeds, more: false });
    }

    /// Makes one of the skill's scripts succeed with this output. The real one is not run.
    pub fn script(&mut self, name: &str, output: &str) {
        self.reply("script", name, lines(output));
    }

    /// Makes one of the skill's assets hold this text.
    pub fn asset(&mut self, name: &str, text: &str) {
        self.reply("asset", name, lines(text));
    }

    /// Answers every request about a subject with an error.
    pub fn fails(&mut self, subject: &str, kind: Kind, message: &str) {
        self.can("", subject, Err(Error::new(kind, message)));
    }

    /// Calls a tool with its input as JSON.
    pub fn tool(&mut self, name: &str, input: &str) -> Result<Answer> {
        self.answer(vec![("tool", name.into()), ("input", input.parse()?)])
    }

    /// Runs a command as the owner would type it, such as `/disk /var`.
    pub fn chat(&mut self, message: &str) -> Result<Answer> {
        let mut words = message.trim_start_matches('/').split_whitespace().map(Json::from);
        let name = words.next().unwrap_or_default();
        self.answer(vec![("command", name), ("words", Json::Array(words.collect()))])
    }

    /// Runs a watcher once. See what it reported in `alerts` and `metrics`.
    pub fn watch(&mut self, name: &str) -> Result<()> {
        self.answer(vec![("watcher", name.into()), ("alerting", self.alerting.to_json())]).map(drop)
    }

    /// Returns what the skill has asked for, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.borrow().clone()
    }

    fn can(&mut self, request: &str, subject: &str, reply: Result<Answer>) {
        let (request, subject) = (request.into(), subject.into());
        self.replies.push(Canned { request, subject, reply });
    }

    fn entry(&mut self, path: &str, kind: EntryKind, bytes: u64) {
        let name = path.into();
        self.reply("stat", path, Entry { name, kind, bytes, ..Entry::default() });
    }

    fn answer(&mut self, mut call: Vec<(&str, Json)>) -> Result<Answer> {
        call.push(("settings", self.settings.to_json()));
        call.push(("state", self.state.to_json()));
        call.push(("utc_offset", self.utc_offset.to_json()));
        (self.alerts, self.metrics, self.proposals) = Default::default();
        let (answer, effects) = self.skill.answer(self, Json::object(call))?;
        self.alerts = Vec::from_json(Json::Array(effects.alerts))?;
        self.metrics = Vec::from_json(Json::Array(effects.metrics))?;
        self.proposals = Vec::from_json(Json::Array(effects.proposals))?;
        self.state.extend(effects.state);
        self.state.retain(|_, value| *value != Json::Null);
        Ok(answer)
    }
}

impl Host for Machine {
    fn request(&self, name: &str, arguments: Json) -> Result<Answer> {
        let named = ["path", "url", "name"].map(|field| &arguments[field]);
        let words = named.into_iter().chain(arguments["command"].items());
        let subject = words.filter_map(Json::as_str).collect::<Vec<_>>().join(" ");
        let missing = format!("the test's machine has no reply to {name} {subject:?}");
        let filter = Filter::from_json(arguments["filter"].clone())?;
        let request = Request { name: name.into(), subject, filter, arguments };
        let canned = self.replies.iter().rfind(|canned| canned.fits(&request));
        self.requests.borrow_mut().push(request);
        canned.map_or(Err(Error::new(Kind::Missing, missing)), |canned| canned.reply.clone())
    }

    fn now(&self) -> Time {
        self.now
    }
}

fn lines(text: &str) -> Lines {
    let (lines, text) = (text.lines().count() as u64, text.into());
    Lines { lines, text, ..Lines::default() }
}
