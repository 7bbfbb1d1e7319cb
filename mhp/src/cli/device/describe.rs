//! `mhp describe`.

use serde_json::Value;

use super::Task;
use super::report::Report;
use super::target::{Description, Target};
use super::text::{listed, plain, table};
use crate::package::Section;

#[derive(clap::Args)]
pub(in crate::cli) struct Describe {}

impl Task for Describe {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let (_, description) = target.connect_and_describe()?;
        let text = render(&description);
        Ok(Report::done(description.0, text))
    }
}

fn render(description: &Description) -> String {
    let entries = |section| description.entries(section).iter();
    let row = |entry: &Value| shape_row(plain(&entry["name"]), entry, &entry["limits"]);
    let heads = |kind| [kind, "TYPE", "UNIT", "LIMITS", "RULES", "NOTES"];
    let parts = [
        identity(&description.0),
        table(heads("SIGNAL"), entries(Section::Signals).map(row)),
        table(heads("SETTING"), entries(Section::Settings).map(row)),
        table(heads("ACTION"), entries(Section::Actions).flat_map(action)),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_empty()).collect();
    parts.join("\n")
}

fn identity(full: &Value) -> String {
    let (device, safety) = (&full["device"], &full["safety"]);
    let watchdog = safety["watchdog_s"].as_f64();
    let model = format!("{} {}", plain(&device["make"]), plain(&device["model"]));
    let facts = [
        ("id", plain(&device["id"])),
        ("class", plain(&device["class"])),
        ("model", model.trim().to_owned()),
        ("location", plain(&device["location"])),
        ("about", plain(&device["description"])),
        ("state", plain(&full["state"])),
        (
            "watchdog",
            watchdog.map_or_else(String::new, |it| format!("{it} s")),
        ),
        ("safety", plain(&safety["notes"])),
    ];
    let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    table(["", ""], known.map(|(key, fact)| [key.to_owned(), fact]))
}

/// The action's row, and one for each of its parameters.
fn action(action: &Value) -> Vec<[String; 6]> {
    let mut rows = vec![shape_row(plain(&action["name"]), action, &Value::Null)];
    parameters(&mut rows, "  ", action, &action["params"]);
    rows
}

fn parameters(rows: &mut Vec<[String; 6]>, indent: &str, owner: &Value, shapes: &Value) {
    for (name, shape) in shapes.as_object().into_iter().flatten() {
        let limits = shape.get("limits").unwrap_or(&owner["limits"][name]);
        let mut row = shape_row(format!("{indent}{name}"), shape, limits);
        let required = owner["required"].as_array();
        if required.is_some_and(|names| names.iter().any(|it| it == name)) {
            row[4] = "required".to_owned();
        }
        rows.push(row);
        let inner = shape.get("items").unwrap_or(shape);
        parameters(rows, &format!("{indent}  "), inner, &inner["properties"]);
    }
}

fn shape_row(name: String, shape: &Value, limits: &Value) -> [String; 6] {
    // The older dialect gives a parameter only as a line of prose.
    let notes = if shape.is_string() {
        shape
    } else {
        &shape["notes"]
    };
    let [kind, unit, notes] = [&shape["type"], &shape["unit"], notes].map(plain);
    [name, kind, unit, range(limits), rules(shape), notes]
}

fn range(limits: &Value) -> String {
    let bound = |key, place: usize| {
        limits
            .get(key)
            .or(limits.get(place))
            .filter(|it| !it.is_null())
    };
    match (bound("min", 0), bound("max", 1)) {
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("at least {min}"),
        (None, Some(max)) => format!("at most {max}"),
        (None, None) => listed(&limits["enum"]),
    }
}

fn rules(entry: &Value) -> String {
    let mut rules = Vec::new();
    for (key, usual) in [("approval", "auto"), ("duration", "short")] {
        let value = entry[key].as_str().filter(|value| *value != usual);
        rules.extend(value.map(str::to_owned));
    }
    let flags = ["consumes", "during_job", "concurrent", "methods"];
    let flags = flags.into_iter().filter(|flag| entry[flag] == true);
    rules.extend(flags.map(str::to_owned));
    let interlocks = Some(listed(&entry["interlocks"])).filter(|it| !it.is_empty());
    rules.extend(interlocks.map(|names| format!("needs {names}")));
    rules.extend(entry.get("default").map(|it| format!("default {it}")));
    rules.join(", ")
}
