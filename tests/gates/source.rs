use mhp::controlled::gates::{Claims, Disagreements};
use mhp::controlled::{
    CommandKey, Declaration, Effectful, Inline, ReadOnly, SourcePin, Text, Tool,
};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::assert_fails;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// The module would exit if it were run.
const LAMP: &str = r#"raise SystemExit("imported")
app = Server("lamp")

@app.tool()
def status() -> dict:
    """Never calls port.write(), whatever this says."""
    return {"state": port.query("STATE?")}  # nor port.write()

@app.tool()
async def shine(
    level: Annotated[int, Field(ge=0, le=9)],  # a comment
    *,
    gain: float = 1,
    colour: str | None = None,
    pulsed=False,
) -> str:
    port.write(f"LEVEL {level}")
    return "ok"
    # The end.

if RAW:
    @app.tool()
    def raw(command: str): port.write(command)
"#;

#[derive(mhp::Schema, Deserialize)]
#[expect(dead_code, reason = "only its shape is used")]
struct Shine {
    #[schema(min = 0, max = 9, source = "lamp.py:11")]
    level: u8,
    #[serde(default = "one")]
    #[schema(operator_required)]
    gain: f64,
    #[schema(max_len = 16)]
    colour: Option<String>,
    #[serde(default)]
    pulsed: bool,
}

#[derive(mhp::Schema, Deserialize)]
#[expect(dead_code, reason = "only its shape is used")]
struct Status {
    #[schema(max_len = 16)]
    state: String,
}

fn one() -> f64 {
    1.0
}

pub(crate) fn sha256(source: impl AsRef<[u8]>) -> String {
    let digest = Sha256::digest(source);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The lamp's declaration as JSON, pinned to `source`.
fn declared(source: impl AsRef<[u8]>) -> Value {
    const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 4..=7);
    const SHINE: Tool<Shine, Text, Effectful> = Tool::new("shine", 9..=18);
    let pin = SourcePin {
        path: "lamp.py".into(),
        commit: COMMIT.into(),
        sha256: sha256(source),
        receiver: "app".into(),
    };
    let mut lamp = Declaration::new("lamp", "tests", pin);
    lamp.tool(STATUS);
    let is_ready = (STATUS.at("state"), "READY");
    lamp.tool(SHINE)
        .requires(("pulsed", true), is_ready, 17..=17);
    lamp.command(CommandKey::<(), Status>::new("status"), STATUS);
    lamp.command(CommandKey::<Shine, String>::new("shine"), SHINE);
    json!(lamp.compile().unwrap())
}

type Verdict = Result<Vec<String>, Disagreements>;

fn check(declaration: &Value, source: impl AsRef<[u8]>) -> Verdict {
    Claims::from_json(declaration.to_string().as_bytes())?.check_source(COMMIT, source.as_ref())
}

fn edited(from: &str, to: &str) -> String {
    assert!(LAMP.contains(from), "{from}");
    LAMP.replacen(from, to, 1)
}

/// Pins the edited source, so that only the edit can disagree.
fn check_edited(from: &str, to: &str) -> Verdict {
    let source = edited(from, to);
    check(&declared(&source), source)
}

#[test]
fn a_faithful_declaration_passes_and_names_what_it_leaves_out() {
    for source in [
        LAMP.into(),
        LAMP.replace('\n', "\r\n"),
        format!("\u{feff}{LAMP}"),
    ] {
        assert_eq!(check(&declared(&source), source).unwrap(), ["raw"]);
    }
}

#[test]
fn other_bytes_or_another_commit_break_the_pin() {
    assert_fails(check(&declared(LAMP), format!("{LAMP}\n")), "its sha256 is");
    let mut lamp = declared(LAMP);
    lamp["source"]["commit"] = "f".repeat(40).into();
    assert_fails(check(&lamp, LAMP), "its commit is 0123");
}

#[test]
fn a_tool_is_one_top_level_function_under_a_bare_decorator() {
    let head = "\n@app.tool()\ndef status";
    for (to, words) in [
        ("\n@app.tool()\ndef statos", "did you mean `statos`?"),
        ("\n\ndef status", "is not registered"),
        ("\n@other.tool()\ndef status", "is not registered"),
        ("\n@app.prompt()\ndef status", "is not registered"),
        ("\n@app.tool\ndef status", "has options"),
        ("\n@app.tool(title='x')\ndef status", "has options"),
        ("\n@app.tool(name='status')\ndef state", "has options"),
        ("\n@app.tool('state')\ndef status", "no such tool"),
        ("@app.tool()\n@cached\ndef status", "another decorator"),
        ("if X:\n @app.tool()\n def status", "not at the top level"),
        (
            "class X:\n @app.tool()\n def status",
            "not at the top level",
        ),
        (
            "def status(): pass\n@app.tool()\ndef status",
            "defined again",
        ),
    ] {
        assert_fails(check_edited(head, to), words);
    }
    assert_fails(check_edited("def raw", "def status"), "again at line 22");
    let aliased = check_edited("    @app.tool()", "    @app.tool(name='status')");
    assert_fails(aliased, "again at line 22");
}

#[test]
fn arguments_agree_in_name_need_and_default() {
    for (from, to, words) in [
        (
            "pulsed=False,",
            "pulsed=False, fade=0,",
            "also takes `fade`",
        ),
        ("pulsed=False,", "", "does not take `pulsed`"),
        (
            "pulsed=False",
            "pulsed",
            "`pulsed` is required in the source",
        ),
        ("le=9)],", "le=9)] = 3,", "is required in the declaration"),
        ("pulsed=False", "pulsed=True", "`pulsed` defaults to true"),
        ("pulsed=False", "pulsed=0", "`pulsed` defaults to 0"),
        ("float = 1", "float = True", "`gain` defaults to true"),
        ("float = 1", "float = -1", "`gain` defaults to -1"),
        ("= None", "= 'None'", "`colour` defaults to \"None\""),
        ("pulsed=False,", "pulsed=False, **more,", "takes `**more`"),
        ("    *,", "    *rest: int,", "takes `*rest`"),
        ("    *,", "    /,", "takes `/`"),
    ] {
        assert_fails(check_edited(from, to), words);
    }
}

#[test]
fn a_default_that_is_computed_or_is_not_json_cannot_be_declared() {
    let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
    let expressions = [
        "GAIN",
        "2 - 1",
        "Field(1)",
        "f'1'",
        "b'1'",
        "1j",
        "~1",
        "-True",
        "1e999",
        "{1}",
        "{1: 2}",
        "[*x]",
        "{**x}",
        "'\\N{DASH}'",
        &deep,
    ];
    for expression in expressions {
        let verdict = check_edited("float = 1", &format!("float = {expression}"));
        assert_fails(verdict, "is no literal");
    }
}

#[test]
fn literals_are_read_as_python_reads_them() {
    for (python, value) in [
        ("1_000", json!(1000)),
        ("-0x1F", json!(-31)),
        ("(0o17, 0b11)", json!([15, 3])),
        ("+1E-3", json!(0.001)),
        ("[.5, 5., (2)]", json!([0.5, 5, 2])),
        (r#"'a' "b" '''c'd''' """#, json!("abc'd")),
        (r"'\x41\101\u00b5\n\d\\'", json!("AAµ\n\\d\\")),
        (r"r'\n'", json!("\\n")),
        ("{'a': [None], 'b': ()}", json!({"a": [null], "b": []})),
    ] {
        let source = edited("float = 1", &format!("float = {python}"));
        let mut lamp = declared(&source);
        assert_fails(check(&lamp, &source), "`gain` defaults to");
        lamp["tools"][1]["defaults"]["gain"] = value;
        check(&lamp, &source).expect(python);
    }
}

#[test]
fn a_read_only_tool_writes_nothing() {
    for write in ["port.write", "link().port . write ", "(port.write)"] {
        assert_fails(check_edited("port.query", write), "line 7 calls `.write(`");
    }
}

#[test]
fn citations_fall_inside_their_function() {
    let lines = |first, last| json!({"first": first, "last": last});
    let selected = json!({"selected": {"lines": lines(5, 7)}});
    for (pointer, value, words) in [
        ("/tools/1/lines", lines(8, 18), "it cites lines 8-18"),
        ("/tools/1/lines", lines(9, 19), "within the function, 9-18"),
        ("/tools/1/lines", lines(12, 11), "it cites lines 12-11"),
        (
            "/tools/1/prerequisite/lines",
            lines(7, 7),
            "its prerequisite",
        ),
        ("/commands/1/route", selected, "the selection of `shine`"),
        (
            "/commands/1/input/properties/level/x-source",
            json!("lamp.py:20-24"),
            "lines 1-23",
        ),
        (
            "/tools/1/input/properties/level/x-source",
            json!("lamp.py:top"),
            "a limit cites",
        ),
    ] {
        let mut lamp = declared(LAMP);
        *lamp.pointer_mut(pointer).unwrap() = value;
        assert_fails(check(&lamp, LAMP), words);
    }
}

#[test]
fn a_file_that_cannot_be_read_with_certainty_fails() {
    for (from, to, words) in [
        ("if RAW:", "if RAW: ?", "not valid Python 3"),
        ("(command: str)", "(command: str", "not valid Python 3"),
        (
            "app = Server(\"lamp\")",
            "print 'lamp'",
            "line 2 is not valid",
        ),
        ("# The end.", "# The end.\rport.write()", "carriage return"),
        ("app =", "# coding: latin-1\napp =", "`latin-1`"),
    ] {
        assert_fails(check_edited(from, to), words);
    }
    for (source, words) in [
        (vec![b'#', 0xff], "not UTF-8"),
        (vec![b'#'; (1 << 20) + 1], "is over"),
    ] {
        assert_fails(check(&declared(&source), source), words);
    }
}

#[test]
fn every_disagreement_is_reported_at_once() {
    let source = edited("port.query", "port.write").replace("pulsed=", "pulse=");
    assert_eq!(check(&declared(LAMP), source).unwrap_err().0.len(), 4);
}

#[test]
fn json_that_is_no_declaration_is_refused() {
    let mut toolless = declared(LAMP);
    toolless["tools"] = json!([]);
    assert_fails(check(&toolless, LAMP), "no tools");
    assert_fails(check(&json!({}), LAMP), "missing field `source`");
}
