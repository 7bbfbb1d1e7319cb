//! Device packages: `DEVICE.md`, `descriptor.yaml` and their resources.
//!
//! A [`Package`] is read and checked on its own first. Binding then lays its rules over a driver's,
//! and the operator's overlay over both. Each layer may only tighten the one before it.
//!
//! ```
//! use mhp::{Device, ErrorKind, Package, Setting};
//!
//! #[derive(Device, Default)]
//! #[device(class = "oven")]
//! struct Oven {
//!     #[setting(cell, max = 300)]
//!     target: Setting<f64>,
//! }
//!
//! let package = Package::embedded(&[
//!     ("DEVICE.md", "---\nid: oven-01\nclass: oven\n---\n"),
//!     ("descriptor.yaml", "settings: [{name: target, type: number, limits: {max: 120}}]"),
//! ])?;
//! let oven = Device::builder(Oven::default()).package(package).simulated().start()?;
//! let refused = oven.control()?.write(Oven::TARGET, 200.0).run().unwrap_err();
//! assert_eq!(refused.error().kind(), ErrorKind::LimitViolation);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bind;
mod capabilities;
mod card;
mod check;
mod commands;
mod config;
mod describe;
mod effective;
mod entries;
mod files;
mod findings;
mod keys;
mod limits;
mod overlay;
mod reader;
mod safety;
mod shapes;
mod source;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use crate::codec::nearest;
use crate::driver::Descriptor;
use card::Card;
use config::Config;
use files::Files;
use reader::{Against, Reader};
use source::Source;

pub(crate) use bind::{Bound, bind};
pub(crate) use card::is_safe_id;
pub use check::{Report, check, check_with_overlay};
pub use describe::Tier;
pub(crate) use describe::{Described, PROTOCOL_VERSION, Section};
pub use findings::{Finding, Findings, Severity};

const CARD_FILE: &str = "DEVICE.md";
const DESCRIPTOR_FILES: [&str; 3] = ["descriptor.yaml", "descriptor.yml", "descriptor.json"];

/// A device package that holds no errors. Cloning it is cheap.
///
/// ```
/// use mhp::package::Package;
///
/// let findings = Package::embedded(&[
///     ("DEVICE.md", "---\nid: oven-01\nclass: oven\n---\n"),
///     ("descriptor.yaml", "settings:\n  - {name: target, type: number, limts: {max: 250}}\n"),
/// ])
/// .unwrap_err();
/// assert!(findings.to_string().contains("did you mean `limits`?"));
/// ```
#[derive(Clone, Debug)]
pub struct Package(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    files: Files,
    card: Card,
    descriptor: Source,
    config: Config,
    findings: Findings,
}

impl Package {
    /// Reads the package in a folder.
    ///
    /// # Errors
    /// Every finding, if any of them is an error.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, Findings> {
        Self::load(Files::folder(dir.as_ref())?, Against::AnyDriver)
            .0
            .without_errors()
    }

    /// Reads a package from pairs of path and text, as `include_str!` gives them.
    ///
    /// # Errors
    /// Every finding, if any of them is an error.
    pub fn embedded(files: &[(&str, &str)]) -> Result<Self, Findings> {
        Self::load(Files::embedded(files), Against::AnyDriver)
            .0
            .without_errors()
    }

    /// Its folder as an absolute path, unless it is embedded.
    pub fn dir(&self) -> Option<&Path> {
        self.0.files.dir()
    }

    /// What is worth fixing, but does not stop it from loading.
    pub fn warnings(&self) -> &Findings {
        &self.0.findings
    }

    /// What it declares without a driver, and its descriptor as it was written.
    pub(crate) fn declaration(&self) -> (Descriptor, &crate::codec::yaml::Node) {
        let (mut declared, mut reported) = (Descriptor::default(), Findings::default());
        let Contents {
            descriptor, card, ..
        } = &*self.0;
        Reader::new(descriptor, Against::AnyDriver, &mut reported).descriptor(&mut declared);
        Reader::new(&card.source, Against::AnyDriver, &mut reported).card(&mut declared);
        (declared, &descriptor.root)
    }

    /// The paths of its card and its resources.
    pub(crate) fn paths(&self) -> Result<Vec<String>, Findings> {
        let listing = self.0.files.list();
        match listing.warning() {
            Some(cut) => Err(cut.in_file(self.0.files.label("")).into()),
            None => Ok([vec![CARD_FILE.to_owned()], listing.paths].concat()),
        }
    }

    /// Reads as much as can be read, with the descriptor that it declares by itself.
    fn load(files: Files, against: Against) -> (Self, Descriptor) {
        let mut findings = Findings::default();
        let card = Card::read(&files, &mut findings);
        let descriptor = read_descriptor_file(&files, &mut findings);
        let config = Config::read(&files, &mut findings);
        let mut declared = Descriptor::default();
        Reader::new(&descriptor, against, &mut findings).descriptor(&mut declared);
        Reader::new(&card.source, against, &mut findings).card(&mut declared);
        let contents = Contents {
            files,
            card,
            descriptor,
            config,
            findings,
        };
        (Self(Arc::new(contents)), declared)
    }

    fn without_errors(self) -> Result<Self, Findings> {
        if self.0.findings.has_errors() {
            return Err(self.0.findings.clone());
        }
        Ok(self)
    }
}

/// The [`Descriptor`] that the full tier of `device/describe` declares.
///
/// A parameter that is declared in prose takes any JSON within its limits.
pub(crate) fn read_descriptor(full: &serde_json::Value) -> Result<Descriptor, Findings> {
    let source = Source::json("the device's description", full);
    let mut findings = Findings::default();
    let mut descriptor = Descriptor::default();
    Reader::new(&source, Against::Itself, &mut findings).descriptor(&mut descriptor);
    bind::settle(&mut descriptor, &mut findings);
    findings.into_result().map(|_| descriptor)
}

fn read_descriptor_file(files: &Files, findings: &mut Findings) -> Source {
    let mut present = DESCRIPTOR_FILES
        .into_iter()
        .filter(|name| files.exists(name));
    let Some(name) = present.next() else {
        report_missing_descriptor(files, findings);
        return Source::default();
    };
    for other in present {
        let cause = format!("this file is ignored, since {name} comes first");
        findings.push(Finding::warning(cause, "keep one descriptor").in_file(files.label(other)));
    }
    let text = files.text(name, findings);
    if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
        findings.push(Finding::emptied().in_file(files.label(name)));
    }
    Source::yaml(files.label(name), text.unwrap_or_default(), findings)
}

/// A misnamed descriptor would switch all of its safeguards off.
fn report_missing_descriptor(files: &Files, findings: &mut Findings) {
    let expected = DESCRIPTOR_FILES[0];
    let misnamed = files.list().paths.into_iter().find(|name| {
        name.to_lowercase().starts_with("descriptor.") || nearest(name, DESCRIPTOR_FILES).is_some()
    });
    findings.push(match misnamed {
        Some(name) => Finding::error(
            "this file is never read",
            format!("rename it to {expected}"),
        )
        .in_file(files.label(&name)),
        None => Finding::warning(
            "the package has no descriptor, so only the driver's own rules apply",
            format!("add {expected}"),
        )
        .in_file(files.label(expected)),
    });
}
