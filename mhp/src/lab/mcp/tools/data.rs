//! `mhp_data`: the run log, and what devices have announced.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::{Reply, Use};
use crate::lab::log::{Fact, Log};
use crate::lab::mcp::arguments::invalid;
use crate::record::Error;

const MOST_ROWS: usize = 500;
const FILES: [&str; 3] = ["report.json", "log.csv", "signals.svg"];

impl Use<'_> {
    pub(super) fn data(mut self) -> Reply {
        let since = self.arguments.optional("since")?.unwrap_or(0);
        let limit: Option<usize> = self.arguments.optional("limit")?;
        let limit = |usual| limit.unwrap_or(usual).clamp(1, MOST_ROWS);
        let result = match self.text("op")?.as_str() {
            "runs" => self.runs(limit(20))?,
            "list" => json!({"run": self.log()?.id, "files": FILES}),
            "read" => return self.file(),
            "updates" => {
                let (id, device) = self.device()?;
                let signal: Option<String> = self.arguments.optional("signal")?;
                self.bench.updates.listen(&id, &device)?;
                self.bench
                    .updates
                    .latest(&id, signal.as_deref(), since, limit(20))
            }
            _ => self.entries(since, limit(100))?,
        };
        self.reply(&result)
    }

    fn runs(&self, limit: usize) -> Result<Value, Error> {
        let row = |log: Result<Log, Error>| match log {
            Ok(log) => heading(&log),
            Err(why) => json!({"error": why.to_string()}),
        };
        let runs = self.bench.lab.runs();
        let rows: Value = runs.newest_first()?.take(limit).map(row).collect();
        Ok(json!({"runs": rows}))
    }

    fn file(mut self) -> Reply {
        let path: Option<String> = self.arguments.optional("path")?;
        let (text, media_type) = match path.as_deref().unwrap_or(FILES[0]) {
            "report.json" => {
                let report = self.bench.reports.get(&self.text("run")?);
                let unknown = "only this session's latest scripts have a report; try op \"log\"";
                return self.reply(&report.ok_or_else(|| invalid(unknown))?);
            }
            "log.csv" => {
                let mut csv = Vec::new();
                (self.log()?.write_csv(&mut csv)).map_err(|why| invalid(why.to_string()))?;
                (String::from_utf8_lossy(&csv).into_owned(), "text/csv")
            }
            "signals.svg" => {
                let signal: Option<String> = self.arguments.optional("signal")?;
                let plot = self.log()?.plot(signal.as_deref().as_slice())?;
                // It is for the user: a model cannot see it, and would pay for its text.
                let link = self.bench.shelf.keep_text(plot, "image/svg+xml");
                return Ok(CallToolResult::success(vec![ContentBlock::resource_link(
                    link,
                )]));
            }
            _ => return Err(invalid(format!("`path` is one of {}", json!(FILES)))),
        };
        Ok(CallToolResult::success(
            self.bench.shelf.present_text(text, media_type),
        ))
    }

    /// This session's own log has no file until its first entry.
    fn log(&mut self) -> Result<Log, Error> {
        let (runs, own) = (self.bench.lab.runs(), self.bench.lab.run_id());
        match (self.arguments.optional::<String>("run")?.as_deref(), own) {
            (Some("latest"), _) => runs.read("last"),
            (Some(run), own) if Some(run) != own => runs.read(run),
            (_, Some(own)) if runs.ids()?.iter().any(|id| id == own) => runs.read(own),
            _ => Ok(Log::default()),
        }
    }

    /// Samples of signals would crowd out the rest, so they come only when one is named.
    fn entries(&mut self, since: u64, limit: usize) -> Result<Value, Error> {
        let log = self.log()?;
        let device: Option<String> = self.arguments.optional("device")?;
        let signal: Option<String> = self.arguments.optional("signal")?;
        let is_wanted = |fact: &Fact| match (fact, &signal) {
            (Fact::Signals { values, .. }, Some(signal)) => values.contains_key(signal),
            (Fact::Signals { .. }, None) | (_, Some(_)) => false,
            (_, None) => true,
        };
        let (mut rows, mut next) = (Vec::new(), since);
        for entry in log.entries.iter().filter(|entry| entry.seq >= since) {
            if rows.len() == limit {
                break;
            }
            next = entry.seq + 1;
            let mut row = json!(entry);
            if is_wanted(&entry.fact) && device.as_ref().is_none_or(|id| row["device"] == *id) {
                row.as_object_mut().map(|row| row.remove("prev"));
                rows.push(row);
            }
        }
        let mut result = heading(&log);
        (result["entries"], result["next"]) = (rows.into(), next.into());
        Ok(result)
    }
}

fn heading(log: &Log) -> Value {
    json!({"run": log.id, "name": log.name(), "ended": log.has_ended(), "flaws": log.flaws})
}
