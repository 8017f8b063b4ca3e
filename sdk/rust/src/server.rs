use std::collections::BTreeMap;
use std::str::FromStr;

use crate::object::Fields;
use crate::parse::MAX_DEPTH;
use crate::*;

/// Carries requests to the Warden, and tells the time.
pub(crate) trait Host {
    fn request(&self, name: &str, arguments: Json) -> Result<Answer>;
    fn now(&self) -> Time;
}

/// The machine, as far as the skill's manifest lets it be seen. It lasts for one call.
pub struct Server<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) settings: Json,
    pub(crate) state: Json,
    pub(crate) alerting: Vec<String>,
    pub(crate) utc_offset: i32,
    pub(crate) effects: Effects,
    /// An effect that cannot be sent. It fails the call.
    pub(crate) misuse: Option<String>,
}

#[derive(Default)]
pub(crate) struct Effects {
    pub state: BTreeMap<String, Json>,
    pub metrics: Vec<Json>,
    pub alerts: Vec<Json>,
    pub proposals: Vec<Json>,
}

impl Server<'_> {
    /// Runs a command from the allow list, which the manifest must name under `commands`. One that
    /// ran and failed is no error: see the output's `status`. One that is not installed is [`Kind::Missing`].
    pub fn run(&self, command: &[&str]) -> Result<Output> {
        self.run_filtered(command, Filter::default())
    }

    /// Runs a command with much output, of which only some lines are wanted.
    pub fn run_filtered(&self, command: &[&str], filter: Filter) -> Result<Output> {
        let words = Json::Array(command.iter().map(|&word| word.into()).collect());
        self.ask("run", filtered("command", words, filter))
    }

    /// Returns lines of a text file under the manifest's `reads`.
    pub fn read(&self, path: &str, filter: Filter) -> Result<Lines> {
        self.ask("read", filtered("path", path.into(), filter))
    }

    /// Finds lines in the text files of a tree under the manifest's `reads`.
    pub fn search(&self, search: Search) -> Result<Found> {
        self.ask("search", search.to_json())
    }

    /// Returns the entries of a folder under the manifest's `reads`.
    pub fn list(&self, path: &str) -> Result<Listing> {
        self.ask("list", Json::object([("path", path.into())]))
    }

    /// Describes a file or folder under the manifest's `reads`.
    pub fn stat(&self, path: &str) -> Result<Entry> {
        self.ask("stat", Json::object([("path", path.into())]))
    }

    /// Sums up a tree. Totals need no permission. Naming the biggest parts needs the tree under the
    /// manifest's `reads`, or `du` among its commands.
    pub fn measure(&self, measure: Measure) -> Result<Tree> {
        self.ask("measure", measure.to_json())
    }

    /// Says how full each filesystem is, which needs `df` among the manifest's commands. Unlike df, it
    /// starts no process, and waits at most three seconds for one that hangs.
    pub fn filesystems(&self) -> Result<Disks> {
        self.ask("filesystems", Json::Object(BTreeMap::new()))
    }

    /// Returns the files that programs have open, which needs `open_files` in the manifest.
    pub fn open_files(&self, open: Open) -> Result<OpenFiles> {
        self.ask("open", open.to_json())
    }

    /// Counts the lines of a log under the manifest's `reads`, by the fields that a pattern names.
    pub fn scan(&self, scan: Scan) -> Result<Tally> {
        self.ask("scan", scan.to_json())
    }

    /// Gets an address on one of the manifest's hosts, or one that the owner saved in a url setting.
    /// The Warden adds the skill's secret for that host, which the module never sees. An answer
    /// such as 404 is no error: see the response's `status`.
    pub fn fetch(&self, fetch: Fetch) -> Result<Response> {
        self.ask("fetch", fetch.to_json())
    }

    /// Lists the sites that this machine serves, which needs `local_sites` in the manifest.
    /// [`fetch`](Self::fetch) gets one from this machine's own listener, whatever DNS says, and
    /// follows no redirect off the site.
    pub fn sites(&self) -> Result<Sites> {
        self.ask("sites", Json::Object(BTreeMap::new()))
    }

    /// Returns the chores, actions and undos that Aromba has run, which needs `history` in the manifest.
    pub fn history(&self, period: Period) -> Result<History> {
        self.ask("history", period.to_json())
    }

    /// Tries the health checks of the hosted apps, which needs `apps` in the manifest.
    pub fn apps(&self, query: AppQuery) -> Result<Apps> {
        self.ask("hosted", query.to_json())
    }

    /// Runs the skill's `scripts/NAME.sh` in a cage with nothing writable. The values are for the
    /// parameters in its header. As with [`run`](Self::run), a script that ran and failed is no error.
    pub fn script(&self, name: &str, values: &[(&str, &str)]) -> Result<Output> {
        let values = Json::object(values.iter().map(|&(name, value)| (name, value.into())));
        let arguments = Json::object([("name", name.into()), ("values", values)]);
        self.ask("script", arguments)
    }

    /// Returns lines of one of the manifest's assets.
    pub fn asset(&self, name: &str, filter: Filter) -> Result<Lines> {
        self.ask("asset", filtered("name", name.into(), filter))
    }

    /// Returns the value that the owner saved for one of the manifest's settings, if it parses as a `T`.
    pub fn setting<T: FromStr>(&self, name: &str) -> Option<T> {
        self.settings(name).first()?.parse().ok()
    }

    /// Returns all the values of a setting that can have many.
    pub fn settings(&self, name: &str) -> Vec<String> {
        Vec::from_json(self.settings[name].clone()).unwrap_or_default()
    }

    /// Returns the time.
    pub fn now(&self) -> Time {
        self.host.now()
    }

    /// Returns the owner's time zone now, in seconds east of UTC.
    pub fn utc_offset(&self) -> i32 {
        self.utc_offset
    }

    /// Tells the owner that something is wrong. A watcher repeats it, with the same subject, on
    /// every run for as long as that holds. A call may raise 100.
    pub fn alert(&mut self, alert: Alert) {
        self.effects.alerts.push(alert.to_json());
    }

    /// Says whether the owner has been told of this watcher's alert about a subject, and it is not
    /// over. A value that hovers at a threshold can thus be held to a lower one.
    pub fn alerting(&self, subject: &str) -> bool {
        self.alerting.iter().any(|told| told == subject)
    }

    /// Records a measurement. A call may record 1,000.
    pub fn metric(&mut self, metric: Metric) {
        if !metric.value.is_finite() {
            let Metric { name, value, .. } = &metric;
            self.misuse = Some(format!("metric {name} is {value}; record only finite numbers"));
        }
        self.effects.metrics.push(metric.to_json());
    }

    /// Asks the owner to run one of the skill's own chores. A call may propose 3.
    pub fn propose(&mut self, proposal: Proposal) {
        self.effects.proposals.push(proposal.to_json());
    }

    /// Saves a value for the skill's later calls to [`recall`](Self::recall). A skill may keep 256 KiB in all.
    pub fn keep(&mut self, name: &str, value: &impl Data) {
        let value = value.to_json();
        // It comes back two levels down in every later call, which must still parse.
        if value.depth() + 2 > MAX_DEPTH {
            self.misuse = Some(format!("cannot keep {name}: it nests too deeply"));
        }
        self.effects.state.insert(name.into(), value);
    }

    /// Drops a kept value.
    pub fn forget(&mut self, name: &str) {
        self.keep(name, &Json::Null);
    }

    /// Returns the value that was last kept under a name. It is None if there is none, or if it no
    /// longer fits the type, as after an upgrade.
    pub fn recall<T: Data>(&self, name: &str) -> Option<T> {
        let kept = self.effects.state.get(name).unwrap_or(&self.state[name]);
        Option::from_json(kept.clone()).unwrap_or_else(|error| {
            log!("the state kept as {name} is passed over: {error}");
            None
        })
    }

    fn ask<T: Data>(&self, request: &str, arguments: Json) -> Result<T> {
        let answer = self.host.request(request, arguments)?;
        let Fields(mut fields) = Fields::of(answer.data)?;
        fields.insert("text".into(), Json::String(answer.text));
        T::from_json(Json::Object(fields))
    }
}

fn filtered(name: &str, subject: Json, filter: Filter) -> Json {
    Json::object([(name, subject), ("filter", filter.to_json())])
}
