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

const FUNCTIONS: &str = r#"
    fn f() { f() }
    fn text() { let s = ""; s.pad(400000, 'x'); s }
    fn many() { let a = []; a.pad(9999, 0); a }
"#;

#[test]
fn the_bounded_functions_take_every_form_that_rhais_own_do() {
    let (bench, _) = pump(Speed::default());
    for (source, expected) in [
        ("a.map(|| this * 2)", json!([2, -4])),
        ("a.map(|x| x * 2)", json!([2, -4])),
        ("a.map(|x, i| x + i)", json!([1, -1])),
        (r#"a.map(Fn("abs"))"#, json!([1, 2])),
        ("a.zip([3, 4, 5], |x, y| x + y)", json!([4, 2])),
        ("a.zip([3], |x, y, i| [x, y, i])", json!([[1, 3, 0]])),
        ("a.for_each(|| this *= 2); a", json!([2, -4])),
        ("a.for_each(|i| this += i); a", json!([1, -1])),
        ("#{k: 1}.map(|key| key + this)", json!({"k": "k1"})),
        ("#{k: 1}.map(|key, x| key + x)", json!({"k": "k1"})),
        (
            "a.pad(-1, 0); a.pad(1, 0); a.pad(3, 7); a",
            json!([1, -2, 7]),
        ),
        (r#"let s = "a,b"; s.replace(',', "; "); s"#, json!("a; b")),
        (
            "try { a.map(|x| { throw 5 }) } catch (e) { a = e } a",
            json!(5),
        ),
    ] {
        let report = bench.run(&script(&format!("let a = [1, -2]; {source}")));
        assert_eq!(result(report), expected, "{source}");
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
        ("let s = text(); s.replace('x', s)", "too large"),
        ("let m = #{}; m[text()] = 0; [].pad(99999, m)", "one call"),
        ("many().map(|x| blob(99999))", "one call"),
        ("many().zip(many(), |x, y| blob(99999))", "one call"),
        ("many().for_each(|| this = blob(99999))", "one call"),
        (
            "let m = #{}; for i in 0..99 { m[`${i}`] = 0 } m.map(|k, v| blob(99999))",
            "one call",
        ),
    ] {
        let caught = format!("{FUNCTIONS} try {{ {growth} }} catch {{}} print(1);");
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
