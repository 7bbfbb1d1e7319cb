//! A run's signals as a picture.

use std::collections::BTreeMap;

use super::{Fact, Log};
use crate::codec::did_you_mean;
use crate::lab::printable;
use crate::record::{Error, ErrorKind, Outcome};

const MOST_PANELS: usize = 32;
const WIDTH: f64 = 900.0;
const LEFT: f64 = 90.0;
const PLOT_WIDTH: f64 = WIDTH - LEFT - 30.0;
const TOP: f64 = 60.0;
const PANEL_HEIGHT: f64 = 90.0;
const PANEL_PITCH: f64 = 130.0;

/// Seconds into the run, and a value.
type Points = Vec<(f64, f64)>;
/// By device and signal.
type Series<'a> = BTreeMap<(&'a str, &'a str), Points>;

impl Log {
    /// Draws these signals, or all of them, as SVG: a panel for each, up to 32, over one time axis.
    /// Effects are marked in grey, and stops and unknown outcomes in red.
    ///
    /// # Errors
    /// If the run recorded no such signal.
    pub fn plot(&self, signals: &[&str]) -> Result<String, Error> {
        let series = self.series(signals)?;
        let began = self.entries.first().map_or(0.0, |entry| entry.ts);
        let span = (self.entries.iter()).fold(1e-3, |span: f64, entry| span.max(entry.ts - began));
        let x = |time: f64| LEFT + PLOT_WIDTH * (time / span).clamp(0.0, 1.0);
        let height = TOP + PANEL_PITCH * series.len() as f64;
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             font-family=\"sans-serif\" font-size=\"12\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
        );
        svg += &text(
            LEFT,
            24.0,
            "start",
            &format!("{} ({})", self.name(), self.id),
        );
        for (panel, ((device, signal), points)) in series.iter().enumerate() {
            let top = TOP + PANEL_PITCH * panel as f64;
            svg += &text(LEFT, top - 6.0, "start", &format!("{device}: {signal}"));
            svg += &format!(
                "<rect x=\"{LEFT}\" y=\"{top}\" width=\"{PLOT_WIDTH}\" height=\"{PANEL_HEIGHT}\" \
                 fill=\"none\" stroke=\"#888\"/>\n"
            );
            let marks = self.entries.iter().filter_map(|entry| {
                Some((
                    mark(&entry.fact, device)?,
                    x(entry.ts - began).round() as u32,
                ))
            });
            for (colour, x) in marks.collect::<std::collections::BTreeSet<_>>() {
                svg += &format!("<path d=\"M{x} {top}v{PANEL_HEIGHT}\" stroke=\"{colour}\"/>\n");
            }
            svg += &curve(points.iter().map(|(time, value)| (x(*time), *value)), top);
        }
        for tick in 0..=5 {
            let time = span * f64::from(tick) / 5.0;
            let y = height - PANEL_PITCH + PANEL_HEIGHT + 18.0;
            svg += &text(x(time), y, "middle", &format!("{} s", number(time)));
        }
        Ok(svg + "</svg>\n")
    }

    fn series(&self, wanted: &[&str]) -> Result<Series<'_>, Error> {
        let began = self.entries.first().map_or(0.0, |entry| entry.ts);
        let mut series = Series::new();
        for entry in &self.entries {
            let Fact::Signals { device, values } = &entry.fact else {
                continue;
            };
            for (name, value) in values {
                let value = value.as_f64().or(value.as_bool().map(f64::from));
                let point = value.map(|value| (entry.ts - began, value));
                series.entry((device, name)).or_default().extend(point);
            }
        }
        let known = || series.keys().map(|(_, name)| *name);
        let message = match wanted
            .iter()
            .find(|name| known().all(|known| known != **name))
        {
            _ if series.is_empty() => "this run recorded no signals".to_owned(),
            Some(name) => format!(
                "this run recorded no `{name}`; {}",
                did_you_mean(name, known())
            ),
            None => {
                series.retain(|(_, name), _| wanted.is_empty() || wanted.contains(name));
                return Ok(series.into_iter().take(MOST_PANELS).collect());
            }
        };
        Err(Error::new(ErrorKind::UnknownName, message))
    }
}

/// The colour in which a fact is marked on this device's panels.
fn mark(fact: &Fact, shown: &str) -> Option<&'static str> {
    match fact {
        Fact::Effect(request) if request.device == shown => Some("#ccc"),
        Fact::Stop { device, .. } if device == shown => Some("#d22"),
        Fact::Outcome { device, ending, .. } if device == shown => {
            (ending.outcome == Outcome::Unknown).then_some("#d22")
        }
        _ => None,
    }
}

/// The line through each pixel column's least and greatest value, with the panel's scale.
fn curve(points: impl Iterator<Item = (f64, f64)>, top: f64) -> String {
    let mut columns: BTreeMap<u32, (f64, f64)> = BTreeMap::new();
    for (x, value) in points {
        let (low, high) = columns.entry(x.round() as u32).or_insert((value, value));
        (*low, *high) = (low.min(value), high.max(value));
    }
    let low = columns.values().fold(f64::MAX, |low, it| low.min(it.0));
    let high = columns.values().fold(f64::MIN, |high, it| high.max(it.1));
    // Halves, so that no difference overflows.
    let share = |value: f64| match high > low {
        true => (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0),
        false => 0.5,
    };
    let y = |value| top + PANEL_HEIGHT * (0.95 - 0.9 * share(value));
    let corners =
        (columns.iter()).map(|(x, (low, high))| format!("{x},{:.1} {x},{:.1}", y(*low), y(*high)));
    let mut svg = format!(
        "<polyline points=\"{}\" fill=\"none\" stroke=\"#1565c0\" stroke-width=\"2\" \
         stroke-linecap=\"round\" stroke-linejoin=\"round\"/>\n",
        corners.collect::<Vec<_>>().join(" ")
    );
    for value in [low, high].into_iter().take(1 + usize::from(high > low)) {
        svg += &text(LEFT - 6.0, y(value) + 4.0, "end", &number(value));
    }
    svg
}

fn text(x: f64, y: f64, anchor: &str, text: &str) -> String {
    let text = printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{text}</text>\n")
}

/// To five significant digits.
fn number(value: f64) -> String {
    let scientific = format!("{value:.4e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) => {
            rounded.to_string()
        }
        _ => scientific,
    }
}
