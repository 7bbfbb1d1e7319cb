//! A driver's `main`, in a process of its own: this program, entered again.

use std::env;
use std::fs::{self, File};
use std::process::{Command, ExitCode, Output, Stdio};

use mhp::link::NoLink;
use mhp::{Control, Device, Fault, Setting};
use serde_json::Value;

const AS_DRIVER: &str = "serve-as-driver";

#[derive(Device, Default)]
#[device(class = "lamp")]
struct Lamp {
    #[setting(max = 100_000, write = Self::dim)]
    level: Setting<u32>,
}

impl Lamp {
    fn dim(&self, _: Control<NoLink>, level: u32) -> Result<(), Fault> {
        if level == 0 {
            print!("off, with no line end");
            println!(" {{\"id\": 1}}");
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    if env::args().nth(1).as_deref() == Some(AS_DRIVER) {
        let lamp = Device::builder(Lamp::default()).simulated();
        return lamp.main_with(env::args_os().skip(2));
    }
    what_a_handler_prints_goes_to_standard_error();
    a_file_of_requests_is_answered_in_order_and_never_refused();
    a_bad_flag_or_package_says_why_and_serves_nothing();
    the_descriptor_that_it_prints_binds_to_it();
    ExitCode::SUCCESS
}

fn run(args: &[&str], requests: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("requests.jsonl");
    fs::write(&file, requests).unwrap();
    let mut driver = Command::new(env::current_exe().unwrap());
    let input = Stdio::from(File::open(file).unwrap());
    driver
        .arg(AS_DRIVER)
        .args(args)
        .stdin(input)
        .output()
        .unwrap()
}

fn write(level: usize) -> String {
    let params = format!(r#"{{"name":"level","value":{level}}}"#);
    format!("{{\"id\":{level},\"method\":\"settings/write\",\"params\":{params}}}\n")
}

fn replies(output: &Output) -> Vec<Value> {
    assert!(output.status.success(), "{output:?}");
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    let frames = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    frames.filter(|frame| frame.get("id").is_some()).collect()
}

fn what_a_handler_prints_goes_to_standard_error() {
    let output = run(&[], &write(0));
    assert_eq!(replies(&output).len(), 1);
    assert!(String::from_utf8_lossy(&output.stderr).contains("off, with no line end"));
}

fn a_file_of_requests_is_answered_in_order_and_never_refused() {
    let requests: String = (1..=20_000).map(write).collect();
    let replies = replies(&run(&[], &requests));
    let levels = replies
        .iter()
        .map(|reply| reply["result"]["value"].as_u64());
    assert!(levels.eq((1..=20_000).map(Some)));
}

fn a_bad_flag_or_package_says_why_and_serves_nothing() {
    for (args, code, why) in [
        (["--pakage", "."], 2, "--pakage"),
        (["--package", "no/such/folder"], 1, "no/such/folder"),
        (["--link", "tcp://127.0.0.1:1"], 1, "no link"),
        (["--overlay=a", "--overlay=b"], 2, "given twice"),
    ] {
        let output = run(&args, &write(1));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(why),
            "{output:?}"
        );
    }
}

fn the_descriptor_that_it_prints_binds_to_it() {
    let package = tempfile::tempdir().unwrap();
    let descriptor = String::from_utf8(run(&["--descriptor"], "").stdout).unwrap();
    let tightened = descriptor.replace("100000", "50");
    fs::write(package.path().join("descriptor.yaml"), tightened).unwrap();
    fs::write(
        package.path().join("DEVICE.md"),
        "---\nid: lamp-01\nclass: lamp\n---\n",
    )
    .unwrap();
    let args = ["--package", package.path().to_str().unwrap()];
    assert_eq!(replies(&run(&args, &write(51)))[0]["error"]["code"], -32010);
}
