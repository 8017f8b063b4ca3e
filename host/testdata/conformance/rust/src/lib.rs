//! This module and its two neighbours, in Go and C, do the same things.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use aromba::*;

choice! {
    enum By { Size = "size", Age = "age" }
}

object! {
    struct Words {
        /// What to say,
        /// in any script
        text: String,
    }

    struct Place {
        /// Where
        path: String,
    }

    struct Everything {
        r#type: By,
        count: i64,
        ratio: Option<f64>,
        loud: Option<bool>,
        since: Option<Time>,
        /// Places, in "order"
        places: Option<Vec<Place>>,
        limits: Option<BTreeMap<String, i64>>,
    }

    struct Question { request: String, arguments: String }

    struct Arguments { command: Vec<String>, path: String, name: String, filter: Filter, values: BTreeMap<String, String> }

    #[derive(Default)]
    struct Memory { runs: u32 }
}

static CALLS: AtomicU32 = AtomicU32::new(0);

export!(skill);

pub fn skill() -> Skill {
    Skill::new()
        .tool("say", "Says", |_, input: Words| Ok(input.text))
        .tool("echo", "Echoes", |_, input: Everything| Ok(input))
        .tool("parse", "Parses", |_, input: Words| Ok(vec![input.text.parse::<Json>()?]))
        .tool("ask", "Asks", ask)
        .tool("report", "Reports", |server, input: Question| {
            let effects: Json = input.arguments.parse()?;
            server.metric(Data::from_json(effects["metrics"].items()[0].clone())?);
            server.alert(Data::from_json(effects["alerts"].items()[0].clone())?);
            server.propose(Data::from_json(effects["proposals"].items()[0].clone())?);
            Ok(String::new())
        })
        .tool("settings", "Shows settings", |server, ()| {
            let name: String = server.setting("name").unwrap_or("nobody".into());
            Ok(format!("{name} {} {}", server.setting("days").unwrap_or(7.0), server.utc_offset()))
        })
        .tool("count", "Counts", |server, ()| {
            server.keep("count", &(server.recall("count").unwrap_or(0) + 1));
            server.forget("old");
            Ok(server.recall::<i32>("count"))
        })
        .tool("fail", "Fails", |server, ()| {
            server.keep("count", &1);
            watch(server, Memory::default())?;
            Err::<(), _>(Error::new(Kind::Limit, "too \"much\"\nof it"))
        })
        .tool("log", "Logs", |_, input: Words| {
            log!("{}", input.text);
            Ok(String::new())
        })
        .tool("panic", "Panics", |_, input: Words| Ok(input.outer()))
        .tool("calls", "Counts calls", |_, ()| Ok(CALLS.fetch_add(1, Ordering::Relaxed) + 1))
        .tool("clock", "Tells the time", |server, ()| Ok(server.now().unix()))
        .tool("random", "Draws", |_, ()| Ok(random()))
        .command(Chat { name: "say", usage: "WORD", summary: "Says a word", topics: &["talk"] }, |_, words| {
            Ok(words[0].clone())
        })
        .watcher("watch", "Watches", Duration::from_secs(300), watch)
}

fn ask(server: &mut Server, input: Question) -> Result<(Json, String)> {
    let json: Json = input.arguments.parse()?;
    let Arguments { command, path, name, filter, values } = Data::from_json(json.clone())?;
    let command: Vec<_> = command.iter().map(String::as_str).collect();
    let values: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let mut reply = match input.request.as_str() {
        "run" => server.run_filtered(&command, filter)?.to_json(),
        "read" => server.read(&path, filter)?.to_json(),
        "search" => server.search(Data::from_json(json)?)?.to_json(),
        "list" => server.list(&path)?.to_json(),
        "stat" => server.stat(&path)?.to_json(),
        "measure" => server.measure(Data::from_json(json)?)?.to_json(),
        "filesystems" => server.filesystems()?.to_json(),
        "open" => server.open_files(Data::from_json(json)?)?.to_json(),
        "scan" => server.scan(Data::from_json(json)?)?.to_json(),
        "fetch" => server.fetch(Data::from_json(json)?)?.to_json(),
        "sites" => server.sites()?.to_json(),
        "history" => server.history(Data::from_json(json)?)?.to_json(),
        "hosted" => server.apps(Data::from_json(json)?)?.to_json(),
        "script" => server.script(&name, &values)?.to_json(),
        _ => server.asset(&name, filter)?.to_json(),
    };
    let Json::Object(fields) = &mut reply else { unreachable!() };
    let text = String::from_json(fields.remove("text").unwrap_or_default())?;
    Ok((reply, text))
}

fn watch(server: &mut Server, last: Memory) -> Result<Memory> {
    let tidy = Proposal { chore: "tidy".into(), values: [("days".into(), "3".into())].into() };
    server.metric(Metric { name: "used".into(), subject: "/".into(), value: 0.5, unit: "%".into() });
    let (critical, fix) = (!server.alerting("/"), Some(tidy.clone()));
    server.alert(Alert { subject: "/".into(), text: "full".into(), critical, fix, ..Alert::default() });
    server.propose(tidy);
    Ok(Memory { runs: last.runs + 1 })
}

impl Words {
    #[inline(never)]
    fn outer(&self) -> String {
        black_box(inner(&self.text))
    }
}

#[inline(never)]
fn inner<T: std::fmt::Display>(text: &T) -> String {
    panic!("{text}")
}
