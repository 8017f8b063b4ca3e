//! What a server's methods return.
#![allow(missing_docs)]

use std::collections::BTreeMap;

use crate::Time;

crate::choice! {
    /// What an [`Entry`] is.
    #[derive(Default)]
    pub enum EntryKind {
        #[default]
        File = "file",
        Folder = "folder",
        Link = "link",
        Other = "other",
    }
}

crate::object! {
    /// The part of a file that a filter picked.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Lines {
        pub text: String,
        pub lines: u64,
        /// Matching lines were left out, by `head`, `tail` or the cap on a reply.
        pub more: bool,
        /// Not all was looked at: time ran out, or a line was too long to filter.
        pub partial: bool,
        /// `since` or `until` was given, but no line had a time in it.
        pub undated: bool,
    }

    /// What a command or script printed, and how it ended. The last four fields are as in [`Lines`].
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Output {
        pub text: String,
        pub status: i32,
        pub stderr: String,
        pub lines: u64,
        pub more: bool,
        pub partial: bool,
        pub undated: bool,
    }

    /// The matches of a search.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Found {
        pub matches: Vec<Match>,
        /// The files and folders that were passed over as secret, fenced or unreadable.
        pub hidden: u64,
        pub more: bool,
        pub partial: bool,
    }

    /// One line of one file.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Match {
        pub path: String,
        pub line: u64,
        pub text: String,
    }

    /// A folder's entries, by name.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Listing {
        pub entries: Vec<Entry>,
        pub more: bool,
    }

    /// Describes a file without its content.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Entry {
        /// The base name in a listing, and the path after all links from a stat.
        pub name: String,
        pub kind: EntryKind,
        pub bytes: u64,
        pub mode: u32,
        pub owner: String,
        pub modified: Time,
        /// Where a link points.
        pub target: Option<String>,
        /// "secret" or "fenced", if nothing may read it.
        pub closed: Option<String>,
    }

    /// What a tree takes on disk. Nothing inside a fence or a secret folder is named.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Tree {
        pub path: String,
        pub bytes: u64,
        pub files: u64,
        pub newest: Option<Time>,
        pub biggest_folders: Vec<Size>,
        pub biggest_files: Vec<Size>,
        /// The bytes of the files from before `before`, outside fences and secret folders.
        pub old: u64,
        /// The folders that could not be opened, and so are missing from the sums.
        pub unreadable: u64,
        pub partial: bool,
    }

    /// The space that a file or folder takes on disk.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Size {
        pub path: String,
        pub bytes: u64,
    }

    /// What a scan counted.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Tally {
        /// Those that the filter picked and `having` let through.
        pub lines: u64,
        pub groups: Vec<Group>,
        /// The lines within the filter's times that lack its text or pattern, but for blank ones.
        pub unmatched: u64,
        pub first_unmatched: String,
        /// Where this scan ended.
        pub next: String,
        /// Groups were left out.
        pub more: bool,
        /// There were too many keys to keep, so a group may lack some of its lines.
        pub rough: bool,
        /// Time ran out. A scan from `next` goes on from there.
        pub partial: bool,
        /// Lines may have been lost: a file is gone, closed or damaged, or a line was too long to filter.
        pub missed: bool,
        pub undated: bool,
    }

    /// The lines that share a key.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Group {
        /// A value for each field of `by`.
        pub key: Vec<String>,
        pub count: u64,
        /// This, `mean` and `most` are of the `sum` field, in the lines where it was a number.
        pub total: f64,
        pub mean: f64,
        pub most: f64,
        /// The last of its lines, if the scan was for those `alike`.
        pub example: String,
    }

    /// What a web server answered.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Response {
        /// The body. Bytes that are not UTF-8 are replaced.
        pub text: String,
        pub status: u16,
        /// The address after all redirects.
        pub url: String,
        /// With lower-case names, and no cookies.
        pub headers: BTreeMap<String, String>,
        pub milliseconds: f64,
        /// The one that was served last, if HTTPS was used.
        pub certificate: Option<Certificate>,
        /// The body was cut at the cap on a reply.
        pub more: bool,
    }

    /// Describes a server's TLS certificate.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Certificate {
        pub issuer: String,
        pub begins: Time,
        pub expires: Time,
        /// "expired", "misnamed" or "untrusted". Only a local site answers in spite of one.
        pub fault: Option<String>,
    }

    /// The sites that this machine's nginx serves.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Sites {
        /// Each has a scheme, a name, and the port if it is not the usual one.
        pub urls: Vec<String>,
        /// Paths, which only the manifest's `reads` can open.
        pub access_logs: Vec<String>,
        /// Some of the configuration was closed, broken or past a limit.
        pub partial: bool,
    }

    /// The apps that Aromba hosts, in the order of their names.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Apps {
        pub apps: Vec<App>,
        /// The lines of log that were asked for.
        pub text: String,
    }

    /// An app as it was found just now, by its health checks.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct App {
        pub name: String,
        /// "running", "starting", "stopped", "failing" or "not applied".
        pub state: String,
        /// What is wrong with each process that fails.
        pub faults: Vec<String>,
        pub addresses: Vec<String>,
        pub version: u64,
        pub commit: String,
        pub applied: Option<Time>,
        /// The version that a rollback leads to, if any.
        pub back: u64,
        /// Its crashes since it was last started.
        pub restarts: u64,
        /// In bytes.
        pub memory: u64,
        /// Its manifest is not the one applied.
        pub edited: bool,
        /// It is being changed.
        pub busy: bool,
        /// No card can change it.
        pub at_terminal: bool,
        /// The apps skill is on, and alerts when it fails.
        pub watched: bool,
        /// Its last few, newest first. They come only with a name.
        pub changes: Vec<String>,
    }

    /// What Aromba itself has done to the machine, oldest first. It reaches back 30 days.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct History {
        pub deeds: Vec<Deed>,
        /// Older ones were left out, past 1,000.
        pub more: bool,
    }

    /// One run of a chore, one action outside the cage, or one undo.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Deed {
        pub time: Time,
        /// "run", "action" or "undo".
        pub kind: String,
        /// The run's number and chore, or the action's command.
        pub subject: String,
        pub failed: bool,
    }
}
