use mhp::lab::script::{Cause, Limits, Script};
use mhp_fixtures::Speed;
use serde_json::json;

use crate::{failure, pump, result, script};

#[test]
fn what_is_not_offered_fails_before_the_first_effect() {
    let (bench, probe) = pump(Speed::default());
    for source in [
        r#"import "other" as other;"#,
        r#"eval("1")"#,
        r#"Fn("f").curry(1)"#,
        "pomp.read(1)",
        "let x = ;",
        &format!("{}1{}", "(".repeat(500), ")".repeat(500)),
    ] {
        let report = bench.run(&script(&format!("pump.write(\"rate\", 9);\n{source}")));
        assert_eq!(
            failure(&report, Cause::Invalid, "not valid Rhai").line,
            Some(2)
        );
    }
    let misspelt = script(r#"pump.write("rate", lab.param("rate", 9))"#);
    let report = bench.run(&misspelt.params([("rat".into(), json!(1))]));
    failure(&report, Cause::Invalid, "never reads");
    failure(
        &bench.run(&script(&" ".repeat(1 << 20))),
        Cause::Invalid,
        "split it",
    );
    assert_eq!(probe.look().rate, 2.0);
}

#[test]
fn python_is_told_what_is_run() {
    let (bench, _) = pump(Speed::default());
    for (name, source) in [
        ("hello.py", "print(1)"),
        ("inline", "# Dose once.\nprint(1)"),
        ("inline", "import time\ntime.sleep(1)"),
        ("inline", "for i in range(3):\n    print(i)"),
        ("inline", "pump = lab['pump']\npump.read('doses')"),
    ] {
        let report = bench.run(&Script::new(name, source));
        failure(&report, Cause::Invalid, "mhp runs only Rhai");
    }
}

#[test]
fn what_grows_without_end_meets_a_limit_that_cannot_be_caught() {
    let (bench, _) = pump(Speed::default());
    let limited = |source: &str, operations| {
        let limits = Limits {
            operations,
            memory_bytes: 1 << 20,
            ..Limits::default()
        };
        bench.run(&script(source).limits(limits))
    };
    failure(&limited("loop {}", 1000), Cause::Limit, "operations");
    for (growth, words) in [
        ("f()", "Stack overflow"),
        ("[].pad(1000000000, 0)", "too large"),
        (r#"let s = "x"; loop { s += s; }"#, ""),
        (
            r#"let m = #{}; let k = ""; loop { k += "x"; m[k] = 0; }"#,
            "memory limit",
        ),
        (
            "let a = []; a.pad(999, 0); let b = a; loop { for i in 0..999 { b[i] = a; } }",
            "memory limit",
        ),
        ("let a = []; loop { a = [a]; }", "levels deep"),
    ] {
        let caught = format!("fn f() {{ f() }} try {{ {growth} }} catch {{}} print(1);");
        let report = limited(&caught, u64::MAX);
        failure(&report, Cause::Limit, words);
        assert_eq!(report.output, "", "{growth}");
    }
}

#[test]
fn output_is_cut_at_its_limit_and_the_script_goes_on() {
    let (bench, _) = pump(Speed::default());
    let limits = Limits {
        output_bytes: 10,
        ..Limits::default()
    };
    let chatty = script(r#"debug(1234); for i in 0..99 { print("abcd"); } 7"#);
    let report = bench.run(&chatty.limits(limits));
    let cut = "1234\nabcd\n(the output is cut here, at its limit of 10 bytes)\n";
    assert_eq!(report.output, cut);
    assert_eq!(result(report), 7);
    let report = bench.run(&script(r#""0123456789""#).limits(limits));
    failure(&report, Cause::Limit, "its result is over 10 bytes");
}
