//! `mhp-sim --http` with TLS and a token, under the `mhp` command.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{finish, mhp};

const TOKEN: &str = "a-token-for-these-tests";

/// Holds `token`, `wrong-token`, and a `.cert` and `.key` for each of `own` and `other`.
fn credentials() -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    for name in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        write(&format!("{name}.cert"), &made.cert.pem());
        write(&format!("{name}.key"), &made.signing_key.serialize_pem());
    }
    write("token", TOKEN);
    write("wrong-token", &TOKEN.to_uppercase());
    folder
}

fn sim(folder: &TempDir, certificate: &str, key: &str) -> Child {
    let mut sim = Command::new(Path::new(env!("CARGO_BIN_EXE_mhp")).with_file_name("mhp-sim"));
    sim.args(["pump", "--http", "0", "--token-file", "token"]);
    sim.args(["--tls-cert", certificate, "--tls-key", key]);
    sim.current_dir(folder).stdin(Stdio::null());
    sim.stdout(Stdio::piped()).stderr(Stdio::piped());
    sim.spawn().unwrap()
}

struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn only_a_caller_with_the_certificate_and_the_token_gets_through() {
    let folder = credentials();
    let mut served = Served(sim(&folder, "own.cert", "own.key"));
    let mut lines = BufReader::new(served.0.stdout.take().unwrap()).lines();
    let url = lines.next().unwrap().unwrap();
    assert!(url.starts_with("https://127.0.0.1:"), "{url}");
    let run = |url: &str, line: &str, flags: &str| {
        let mut mhp = mhp(url, &format!("{line} {flags}"));
        let ran = finish(mhp.current_dir(&folder).spawn().unwrap());
        assert!(!format!("{ran:?}").to_lowercase().contains(TOKEN));
        ran
    };

    let dose = "invoke dispense volume=0.5";
    for (flags, code, words) in [
        ("--token-file token", 1, "as the CA file"),
        (
            "--token-file token --ca-file other.cert",
            1,
            "as the CA file",
        ),
        (
            "--token-file token --ca-file own.key",
            2,
            "no PEM certificate",
        ),
        (
            "--token-file token --ca-file absent",
            2,
            "cannot trust absent",
        ),
        ("--ca-file own.cert", 1, "401"),
        (
            "--ca-file own.cert --token-file wrong-token",
            1,
            "its token",
        ),
    ] {
        run(&url, dose, flags).says(code, words);
    }
    let right = "--ca-file own.cert --token-file token";
    run(&url.replace("https:", "http:"), dose, right).says(1, "try https://");
    run(&url.replace("127.0.0.1", "localhost"), dose, right).says(1, "not valid for name");
    run(&url, dose, right).says(0, "volume 0.5 mL");
    assert_eq!(
        run(&url, "read doses --json", right).json(0)["values"]["doses"],
        1
    );
    run(&url, "estop", right).says(0, "observed");
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn a_certificate_and_key_that_cannot_serve_say_why() {
    let folder = credentials();
    for (certificate, key, words) in [
        ("own.cert", "other.key", "key is not the certificate's"),
        ("own.cert", "own.cert", "PRIVATE KEY block"),
        ("own.cert", "token", "PRIVATE KEY block"),
        ("own.key", "own.key", "CERTIFICATE block"),
        ("own.cert", "absent", "cannot read absent"),
    ] {
        let ran = finish(sim(&folder, certificate, key));
        assert!(ran.says(1, words).out.is_empty());
    }
}
