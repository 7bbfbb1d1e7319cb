//! `mhp check`: prints a package's findings as rustc prints its own.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::package::{self, Finding, Report, Severity};

#[derive(clap::Args)]
pub(super) struct Check {
    /// The folder that holds DEVICE.md
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Check an operator's overlay against the package too
    #[arg(long, value_name = "FILE")]
    overlay: Option<PathBuf>,
    /// Print {ok, descriptor, findings} as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub(super) fn run(self) -> io::Result<ExitCode> {
        let report = match &self.overlay {
            Some(overlay) => package::check_with_overlay(&self.dir, overlay),
            None => package::check(&self.dir),
        };
        let text = if self.json {
            serde_json::to_string_pretty(&report)?
        } else {
            self.render(&report)
        };
        writeln!(anstream::stdout(), "{text}")?;
        Ok(if report.ok {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn render(&self, report: &Report) -> String {
        let renderer = Renderer::styled();
        let count = |severity, noun| match report.findings.count(severity) {
            1 => format!("1 {noun}"),
            count => format!("{count} {noun}s"),
        };
        let (errors, warnings) = (
            count(Severity::Error, "error"),
            count(Severity::Warning, "warning"),
        );
        let findings = report
            .findings
            .iter()
            .map(|finding| renderer.render(&[group(finding)]));
        let parts: Vec<_> = findings
            .chain([format!("{}: {errors}, {warnings}", self.dir.display())])
            .collect();
        parts.join("\n\n")
    }
}

fn group(finding: &Finding) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.primary_title(&finding.cause));
    let key = finding.key.as_deref();
    if let (Some(file), Some(line), Some(text)) = (&finding.file, finding.line, &finding.text) {
        let marked = AnnotationKind::Primary
            .span(marked(text, finding.column))
            .label(key);
        group = group.element(
            Snippet::source(text)
                .path(file)
                .line_start(line)
                .annotation(marked),
        );
    } else {
        let origin = finding.file.as_ref().map(Origin::path);
        group = group
            .elements(origin.map(|origin| finding.line.into_iter().fold(origin, Origin::line)))
            .elements(key.map(|key| Level::NOTE.message(format!("at {key}"))));
    }
    group.elements(finding.fix.as_ref().map(|fix| Level::HELP.message(fix)))
}

/// The bytes to underline: from `column` to the end of its value.
fn marked(text: &str, column: Option<usize>) -> std::ops::Range<usize> {
    let start = text
        .char_indices()
        .nth(column.unwrap_or(1) - 1)
        .map_or(text.len(), |(at, _)| at);
    let rest = &text[start..];
    let value = rest
        .split([',', '{', '}', '[', ']', '#', '`'])
        .next()
        .unwrap_or(rest);
    start..start + value.trim_end().len()
}
