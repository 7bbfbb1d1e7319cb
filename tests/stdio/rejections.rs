//! Output that fences the owner, in place of a response or of the handshake's.

use libtest_mimic::Trial;
use mhp::controlled::stdio::StdioBudget;

use crate::puppet::{Act, OK, WELCOME, say};
use crate::rig::{Rig, assert_not_sent, assert_unknown, trial};

fn message(members: &str) -> Act {
    say(&format!(r#"{{"jsonrpc":"2.0",{members}}}"#))
}

fn holding(value: &str) -> Act {
    message(&format!(r#""id":$ID,"result":{{"a":{value}}}"#))
}

fn array(length: usize, element: &str) -> String {
    format!("[{}]", vec![element; length].join(","))
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn object(keys: usize) -> String {
    let members: Vec<_> = (0..keys).map(|key| format!(r#""{key}":0"#)).collect();
    format!("{{{}}}", members.join(","))
}

/// Makes a response of `nodes` values in all.
fn nodes(nodes: usize) -> String {
    let full = array(65_535, "0");
    format!(
        "[{full},{full},{full},{}]",
        array(nodes - 3 * 65_536 - 6, "0")
    )
}

#[rustfmt::skip]
fn responses() -> Vec<(&'static str, Act, &'static str)> {
    let error = r#""error":{"code":1,"message":"no"}"#;
    let key = |length| format!(r#"{{"{}":0}}"#, "µ".repeat(length));
    vec![
        ("a_banner", say("Server ready"), "`Server ready` is refused"),
        ("a_blank_line", say(""), "`` is refused"),
        ("a_blank_crlf_line", say("\r"), "`` is refused"),
        ("content_length_framing", say("Content-Length: 2\r\n\r\n{}"), "Content-Length"),
        ("a_byte_order_mark", say(&format!("\u{feff}{OK}")), "is refused"),
        ("a_frame_over_several_lines", say(&OK.replace(',', ",\n")), "EOF while parsing"),
        ("two_frames_on_a_line", say(&OK.repeat(2)), "trailing characters"),
        ("invalid_utf8", Act::Bytes(b"\"\xff\"\n".into()), "not UTF-8"),
        ("a_lone_surrogate", holding(r#""\ud800""#), "escape"),
        ("a_batch", say(&format!("[{OK}]")), "never a batch"),
        ("a_scalar", say("7"), "one JSON object"),
        ("a_duplicate_key", holding(r#"1,"a":1"#), "given twice"),
        ("nan", holding("NaN"), "expected value"),
        ("an_overflow_to_infinity", holding("1e999"), "out of range"),
        ("an_inexact_integer", holding("9007199254740992"), "2^53"),
        ("an_inexact_negative_integer", holding("-9007199254740992"), "2^53"),
        ("an_integer_beyond_64_bits", holding(r#"["\\",-100000000000000000000]"#), "2^53"),
        ("depth_17", holding(&nested(15)), "more than 16 deep"),
        ("an_array_of_65537", holding(&array(65_537, "0")), "more than 65536 elements"),
        ("a_node_too_many", holding(&nodes(262_145)), "more than 262144 values"),
        ("an_object_of_129_keys", holding(&object(129)), "more than 128 keys"),
        ("a_key_of_129_characters", holding(&key(129)), "more than 128 characters"),
        ("another_jsonrpc_version", say(&OK.replace("2.0", "1.0")), "`jsonrpc`"),
        ("a_numeric_response_id", say(&OK.replace("$ID", "1")), "hexadecimal"),
        ("a_null_response_id", say(&OK.replace("$ID", "null")), "hexadecimal"),
        ("a_missing_response_id", message(r#""result":{}"#), "hexadecimal"),
        ("an_unknown_response_id", say(&OK.replace("$ID", &format!("\"{:032}\"", 0))), "unknown id"),
        ("both_result_and_error", message(&format!(r#""id":$ID,"result":{{}},{error}"#)), "one `result`"),
        ("a_null_error_beside_a_result", message(r#""id":$ID,"result":{},"error":null"#), "one `result`"),
        ("neither_result_nor_error", message(r#""id":$ID"#), "one `result`"),
        ("a_result_that_is_no_object", message(r#""id":$ID,"result":"ok""#), "one `result`"),
        ("an_error_without_a_code", message(r#""id":$ID,"error":{"message":"no"}"#), "one `result`"),
        ("a_result_beside_a_method", message(r#""id":$ID,"method":"ping","result":{}"#), "`result` has no place"),
        ("an_unknown_member", message(r#""id":$ID,"result":{},"extra":1"#), "`extra` has no place"),
        ("a_method_that_is_no_string", message(r#""method":1"#), "`method` must be"),
        ("params_that_are_no_object", message(r#""method":"x","params":[]"#), "`params` an object"),
        ("a_request_with_a_null_id", message(r#""id":null,"method":"ping""#), "a request's id"),
        ("changed_discovery", message(r#""method":"notifications/tools/list_changed""#), "changed its tools"),
        ("the_end_of_stdout", Act::CloseStdout, "stdout ended"),
        ("the_childs_exit", Act::Exit, "ended"),
    ]
}

#[rustfmt::skip]
fn handshakes() -> Vec<(&'static str, Act, &'static str)> {
    vec![
        ("a_banner", say("Starting..."), "`Starting...` is refused"),
        ("another_protocol", say(&WELCOME.replace("2025-11-25", "2025-06-18")), "did not select"),
        ("no_tools_capability", say(&WELCOME.replace("tools", "prompts")), "no `tools` capability"),
        ("another_id", say(&WELCOME.replace("$ID", &format!("\"{:032}\"", 0))), "unknown id"),
        ("an_error", message(r#""id":$ID,"error":{"code":1,"message":"busy"}"#), "error: busy"),
        ("an_exit", Act::Exit, "ended"),
    ]
}

fn values_at_every_bound_are_accepted() {
    let numbers = r#"[9007199254740991,-9007199254740991,9.9e37,"\"100000000000000000000"]"#;
    let key = format!(r#"{{"{}":0}}"#, "µ".repeat(128));
    let widest = [array(65_536, "0"), nodes(262_144), object(128)];
    let long = format!(r#"["a","{}"]"#, r#"µ\"\n\ud83e\uddea"#.repeat(60_000));
    for value in [numbers.into(), key, nested(14), long]
        .into_iter()
        .chain(widest)
    {
        let response = Rig::puppet(&[Act::Read, holding(&value)]).ask().unwrap();
        assert!(response["result"]["a"] == value.parse::<serde_json::Value>().unwrap());
    }
}

pub fn trials() -> Vec<Trial> {
    let responses = responses().into_iter().map(|(name, act, cause)| {
        trial(module_path!(), &format!("{name}_fences"), move || {
            let rig = Rig::puppet(&[Act::Read, act]);
            assert_unknown(rig.ask(), cause);
            rig.assert_fenced(cause);
        })
    });
    let handshakes = handshakes().into_iter().map(|(name, act, cause)| {
        let name = format!("{name}_fails_the_handshake");
        trial(module_path!(), &name, move || {
            let rig = Rig::new(StdioBudget::default()).script(&[Act::Read, act]);
            assert_not_sent(rig.ask(), cause);
            rig.assert_fenced(cause);
            assert_eq!(rig.methods(), ["initialize"]);
        })
    });
    let name = "values_at_every_bound_are_accepted";
    let accepted = trial(module_path!(), name, values_at_every_bound_are_accepted);
    responses.chain(handshakes).chain([accepted]).collect()
}
