//! `mhp methods`.

use serde_json::{Value, json};

use super::outline::outline;
use super::report::Report;
use super::target::Target;
use super::text::{listed, plain, table};
use super::{Task, values};

#[derive(clap::Args)]
pub(in crate::cli) struct Methods {
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List them, which is the default
    List {
        /// Words that must all be on a method's card
        words: Vec<String>,
        /// Only those for this compound
        #[arg(long)]
        compound: Option<String>,
        /// Only those of this project
        #[arg(long)]
        project: Option<String>,
        /// Retired ones too
        #[arg(long)]
        retired: bool,
    },
    /// Show one with its parameters
    Show {
        /// The method
        #[arg(value_name = "[PROJECT/]NAME")]
        name: String,
        /// An earlier version
        #[arg(long)]
        version: Option<u64>,
    },
    /// Save one, if its parameters pass the device's checks
    Save {
        /// An object with name, project, action, params and compounds
        #[arg(value_name = "JSON|@FILE")]
        method: String,
    },
    /// Retire one, with all its versions
    Retire {
        /// The method
        #[arg(value_name = "[PROJECT/]NAME")]
        name: String,
    },
    /// Compare two, or two versions of one
    // With none of these, the latest version would be compared with itself.
    #[command(group = clap::ArgGroup::new("against").args(["b", "from", "to"]).required(true).multiple(true))]
    Diff {
        /// The method
        #[arg(value_name = "[PROJECT/]NAME")]
        a: String,
        /// The other [default: the same]
        #[arg(value_name = "OTHER")]
        b: Option<String>,
        /// The version of the first [default: its latest]
        #[arg(long, value_name = "VERSION")]
        from: Option<u64>,
        /// The version of the other [default: its latest]
        #[arg(long, value_name = "VERSION")]
        to: Option<u64>,
    },
}

type Render = fn(&Value) -> String;

impl Task for Methods {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let is_change = matches!(self.verb, Some(Verb::Save { .. } | Verb::Retire { .. }));
        let (method, params, render): (_, _, Render) = match self.verb {
            None => ("methods/list", json!({}), list),
            Some(Verb::List {
                words,
                compound,
                project,
                retired,
            }) => {
                let query = (!words.is_empty()).then(|| words.join(" "));
                let filter = json!({
                    "query": query, "compound": compound, "project": project, "retired": retired,
                });
                ("methods/list", filter, list)
            }
            Some(Verb::Show { name, version }) => (
                "methods/get",
                json!({"name": name, "version": version}),
                show,
            ),
            Some(Verb::Save { method }) => (
                "methods/save",
                json!({"method": values::object(&method)?}),
                changed,
            ),
            Some(Verb::Retire { name }) => ("methods/delete", json!({"name": name}), changed),
            Some(Verb::Diff { a, b, from, to }) => {
                let b = b.as_ref().unwrap_or(&a);
                let which = json!({"a": a, "b": b, "aVersion": from, "bVersion": to});
                ("methods/diff", which, diff)
            }
        };
        let reply = target.connect()?.query(method, params);
        let reply = reply.map_err(|error| match is_change {
            true => Report::of_change(error, "`mhp methods`"),
            false => error.into(),
        })?;
        Ok(Report::done(&reply, render(&reply)))
    }
}

fn cards(cards: &[Value]) -> String {
    let row = |card: &Value| {
        let [project, name, version, action, status, notes] =
            ["project", "name", "version", "action", "status", "notes"]
                .map(|key| plain(&card[key]));
        let (name, compounds) = (format!("{project}/{name}"), listed(&card["compounds"]));
        [name, version, action, compounds, status, notes]
    };
    let heads = [
        "METHOD",
        "VERSION",
        "ACTION",
        "COMPOUNDS",
        "STATUS",
        "NOTES",
    ];
    table(heads, cards.iter().map(row))
}

fn list(listing: &Value) -> String {
    let served = match listing["methods"].as_array().filter(|it| !it.is_empty()) {
        Some(methods) => cards(methods),
        None => listing["note"].as_str().unwrap_or("no methods").to_owned(),
    };
    match listing.get("damaged") {
        Some(files) => format!("{served}\nnot valid, so left out: {}", listed(files)),
        None => served,
    }
}

/// The reply to a save, or to a retirement.
fn changed(reply: &Value) -> String {
    let card = reply.get("saved").unwrap_or(&reply["method"]);
    cards(std::slice::from_ref(card)) + &plain(&reply["note"])
}

fn show(record: &Value) -> String {
    let params = outline(&record["params"], &Value::Null);
    format!("{}\n{params}", cards(std::slice::from_ref(record)))
}

fn diff(diff: &Value) -> String {
    if diff["same"] == true {
        return "they are the same".to_owned();
    }
    let action = Some(("(action)", &diff["action"])).filter(|(_, change)| !change.is_null());
    let params = diff["params"].as_object().into_iter().flatten();
    let changes = (action.into_iter()).chain(params.map(|(name, change)| (&**name, change)));
    let row = |(name, it): (&str, &Value)| [name.to_owned(), plain(&it["from"]), plain(&it["to"])];
    table(["PARAMETER", "FROM", "TO"], changes.map(row))
}
