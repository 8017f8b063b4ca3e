//! The arguments of a server's methods. Name the fields that matter, and end with `..Default::default()`.
#![allow(missing_docs)]

use std::collections::BTreeMap;

use crate::Time;

crate::choice! {
    /// What a [`Scan`] puts first: the groups with the highest of this.
    #[derive(Default)]
    pub enum Order {
        #[default]
        Count = "count",
        Total = "total",
        Mean = "mean",
        Most = "most",
    }
}

crate::object! {
    /// Picks lines, after redaction and in the order of these fields. The default picks every line.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Filter {
        /// This and `until` go by the time written in a line, or else in the nearest line above it.
        pub since: Option<Time>,
        pub until: Option<Time>,
        /// Plain text, matched in any letter case.
        pub contains: String,
        /// A regular expression in RE2's syntax.
        pub pattern: String,
        /// This and `head` pick a range of the matching lines.
        pub skip: u32,
        pub head: u32,
        /// Picks the last lines, instead of a range.
        pub tail: u32,
    }

    /// Asks for the matching lines of every text file in and under a path.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Search {
        pub path: String,
        pub contains: String,
        pub pattern: String,
        /// The most matches wanted: 100 if zero, and never over 1,000.
        pub most: u32,
    }

    /// Asks what a tree takes on disk. Like `du -x`, it stays on one filesystem.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Measure {
        pub path: String,
        /// How many of the biggest folders and files to name, at most 1,000.
        pub top: u32,
        /// How far below `path` a named folder may lie: 1 if zero.
        pub depth: u32,
        /// Has the files that were last changed before it summed up as `old`. That needs the same
        /// permission as naming them.
        pub before: Option<Time>,
        /// Unless zero, how long it may take before it settles for a `partial` answer.
        pub milliseconds: u32,
    }

    /// Has the Warden count the lines of a log by key.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Scan {
        pub path: String,
        /// Adds the log's older files, such as access.log.1 and access.log.2.gz. They are found, for
        /// `from` too, only if the skill may read the log's folder.
        pub rotated: bool,
        /// The `next` of an earlier tally. Only the lines written since are counted.
        /// [`Scan::FROM_END`] counts nothing, and gives the `next` to start with.
        pub from: String,
        /// Counts a last line that has no newline yet. A scan from `next` counts that line again.
        pub unfinished: bool,
        /// The named groups of its pattern are a line's fields. It takes no `skip`, `head` or `tail`.
        pub filter: Filter,
        /// Gives fields a pattern of their own. A line counts only if each of them matches.
        pub having: BTreeMap<String, String>,
        /// The fields that make a line's key. With none, all lines are one group.
        pub by: Vec<String>,
        /// Puts a `#` in a key for each word that has a digit, and gives each group an `example`.
        pub alike: bool,
        /// A field that holds a number.
        pub sum: String,
        pub order: Option<Order>,
        /// The most groups wanted: 100 if zero, and never over 1,000.
        pub top: u32,
    }

    /// Has the Warden GET an address.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Fetch {
        pub url: String,
        /// Asks with HEAD instead.
        pub head: bool,
        /// The one header that a module can set.
        pub accept: String,
        /// Unless zero, the longest to wait, so that one server cannot use up a whole call.
        pub seconds: u32,
        /// Takes a redirect as the answer.
        pub no_redirects: bool,
    }

    /// Asks for every hosted app or, with a name, for one with the last lines of its log.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct AppQuery {
        pub name: String,
        pub lines: u32,
    }

    /// The time that a history is asked for.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Period {
        pub since: Option<Time>,
        pub until: Option<Time>,
    }
}

impl Scan {
    /// The `from` that passes over all that has been written so far.
    pub const FROM_END: &str = "end";
}
