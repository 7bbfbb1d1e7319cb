//! The gates that need a driver's own declaration, as a command of the driver's program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lexopt::prelude::*;
use serde::Deserialize;

use super::{Failure, exit_code};
use crate::codec::json::{self, Bounds};
use crate::controlled::Declaration;
use crate::controlled::gates::{self, Expected, Recorded};
use crate::package::Package;

const USAGE: &str = "\
Checks that this driver's declaration resolves (G3), and prints its fingerprint. Nothing is started.

Options:
  --package DIR         The package to bind to it
  --risk-floor RISK     The least risk that it may declare: R0, R1, R2 or R3
  --fingerprint TEXT    The fingerprint that it had when it was reviewed
  --requests FILE       Check these recorded requests against it too (G7)
  --declaration         Print it as JSON, for `mhp check-source`, in place of the verdict
  -h, --help            Print this, and exit
";

const MOST_RECORDING_BYTES: usize = 64 << 20;

impl Declaration {
    /// Runs G3, and G7 on recorded requests, as `args` ask. `--package` replaces `package`.
    pub fn gates_main(
        self,
        package: Option<Package>,
        args: impl IntoIterator<Item = OsString>,
    ) -> ExitCode {
        exit_code(run(self, package, lexopt::Parser::from_args(args)))
    }
}

fn run(
    declaration: Declaration,
    mut package: Option<Package>,
    mut args: lexopt::Parser,
) -> Result<(), Failure> {
    let mut expected = Expected::default();
    let (mut recording, mut wants_declaration) = (None, false);
    let mut out = io::stdout();
    while let Some(arg) = args.next()? {
        match arg {
            Long("package") => package = Some(Package::open(args.value()?)?),
            Long("risk-floor") => {
                let risk = |text: &str| serde_json::from_value(text.into());
                expected.risk_floor = args.value()?.parse_with(risk)?;
            }
            Long("fingerprint") => expected.fingerprint = Some(args.value()?.string()?),
            Long("requests") => recording = Some(PathBuf::from(args.value()?)),
            Long("declaration") => wants_declaration = true,
            Long("help") | Short('h') => return Ok(out.write_all(USAGE.as_bytes())?),
            _ => return Err(arg.unexpected().into()),
        }
    }
    let fingerprint = gates::check_resolution(declaration.clone(), package, &expected)?;
    let mut verdict = format!("G3 passed: {fingerprint}");
    let contract = declaration.compile()?;
    if let Some(file) = recording {
        let requests = read_recording(&file)?;
        gates::check_requests(&contract, &requests)?;
        verdict += &format!("\nG7 passed on the recorded requests: {}", requests.len());
    }
    if wants_declaration {
        verdict = serde_json::to_string_pretty(&contract)?;
    }
    Ok(writeln!(out, "{verdict}")?)
}

fn read_recording(file: &Path) -> Result<Vec<Recorded>, Failure> {
    let read = |line| -> Result<_, Failure> {
        Ok(Recorded::deserialize(json::parse(line, &Bounds::WIRE)?)?)
    };
    let text = read_at_most(file, MOST_RECORDING_BYTES)?;
    let lines = text.split_inclusive(|byte| *byte == b'\n').zip(1..);
    let located = |number, why| format!("{}:{number}: {why}", file.display()).into();
    lines
        .map(|(line, number)| read(line).map_err(|why| located(number, why)))
        .collect()
}

/// A whole file. An error names it.
pub(crate) fn read_at_most(file: &Path, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|it| it.take(most as u64 + 1).read_to_end(&mut bytes));
    let why = match read {
        Ok(length) if length <= most => return Ok(bytes),
        Ok(_) => format!("it is over {most} bytes"),
        Err(why) => why.to_string(),
    };
    let message = format!("cannot read {}: {why}", file.display());
    Err(io::Error::other(message))
}
