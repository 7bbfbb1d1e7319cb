//! Serves a simulated instrument over MHP.

use std::error::Error;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use mhp_fixtures::rigol;
use mhp_fixtures::thermocycler::Thermocycler;

const USAGE: &str = "\
Serves a simulated instrument over MHP.

Usage: mhp-sim <INSTRUMENT> [--speed N] [DRIVER FLAGS]

Instruments:
  thermocycler  A PCR thermocycler
  pump          A syringe pump
  gc            A gas chromatograph. Without --package, it keeps saved methods under --state, or
                else until it exits
  rigol         An oscilloscope, through the controlled MCP client and a child that it owns.
                `mhp-sim rigol gates` checks its declaration

Options:
  --speed N     Simulated seconds in a real one [default: 1000]

`mhp-sim <INSTRUMENT> --help` lists the driver flags, such as --package and --state.";

type Served = Result<ExitCode, Box<dyn Error>>;

fn main() -> ExitCode {
    rigol::enter_child();
    serve().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn serve() -> Served {
    let mut args = std::env::args_os().skip(1);
    let instrument = args.next().unwrap_or_default();
    let mut flags = Flags(args.collect());
    let speed = flags.take_speed()?;
    match &*instrument.to_string_lossy() {
        "thermocycler" => Ok(Thermocycler::simulated(speed).0.main_with(flags.0)),
        "pump" => Ok(Pump::simulated(speed).0.main_with(flags.0)),
        "gc" => serve_gc(speed, flags),
        "rigol" if flags.0.first().is_some_and(|it| it == "gates") => {
            let package = Some(rigol::Rigol::PACKAGE.embedded());
            Ok(rigol::Rigol::declaration().gates_main(package, flags.0.drain(1..)))
        }
        #[cfg(unix)]
        "rigol" => {
            let (builder, _private_directory) = rigol::Rigol::owned()?;
            Ok(builder.main_with(flags.0))
        }
        "-h" | "--help" => {
            println!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        "" => Err(format!("name an instrument\n\n{USAGE}").into()),
        other => Err(format!("`{other}` is not an instrument\n\n{USAGE}").into()),
    }
}

/// Methods are saved into a package's folder, so the built-in package needs one.
fn serve_gc(speed: Speed, flags: Flags) -> Served {
    let (builder, _) = Gc::simulated(speed);
    if flags.find("--package").is_some() {
        return Ok(builder.main_with(flags.0));
    }
    let scratch;
    let folder = match flags.find("--state") {
        Some((_, Some(state))) => PathBuf::from(state).join("package"),
        _ => {
            scratch = tempfile::tempdir()?;
            scratch.path().to_owned()
        }
    };
    let package = (Gc::PACKAGE.unpack(&folder))
        .map_err(|error| format!("cannot keep the package in {}: {error}", folder.display()))?;
    Ok(builder.package(package).main_with(flags.0))
}

/// The arguments after the instrument. What is left of them is the driver's to read.
struct Flags(Vec<OsString>);

impl Flags {
    /// Where `--name VALUE` or `--name=VALUE` stands, and its value.
    fn find(&self, name: &str) -> Option<(Range<usize>, Option<OsString>)> {
        self.0
            .iter()
            .enumerate()
            .find_map(|(at, arg)| match arg.to_str()?.strip_prefix(name)? {
                "" => Some((at..at + 2, self.0.get(at + 1).cloned())),
                rest => Some((at..at + 1, Some(rest.strip_prefix('=')?.into()))),
            })
    }

    fn take_speed(&mut self) -> Result<Speed, String> {
        let Some((place, value)) = self.find("--speed") else {
            return Ok(Speed::default());
        };
        let speed = value.unwrap_or_default().to_string_lossy().parse();
        let speed = speed.map_err(|fix| format!("--speed: {fix}"))?;
        self.0.drain(place);
        Ok(speed)
    }
}
