//! What the compiler refuses.

use mhp::controlled::{Argument, ArgumentMap, Declaration, Output, Route, Selection};
use mhp::shape::{Field, Kind, Shape};
use mhp::{Json, Schema};
use mhp_fixtures::rigol::Rigol;
use serde_json::json;

use crate::support::assert_says;

const STATUS: usize = 1;
const RUN: usize = 2;
const CHANNEL: usize = 3;
const TIMEBASE: usize = 4;
const WAVEFORM: usize = 11;
const TIME_CURSORS: usize = 13;

#[track_caller]
fn refuses(cause: &str, change: impl FnOnce(&mut Declaration)) {
    let mut declaration = Rigol::declaration();
    change(&mut declaration);
    assert_says(declaration.compile().unwrap_err(), cause);
}

fn fields(shape: &mut Shape) -> &mut Vec<Field> {
    match &mut shape.kind {
        Kind::Object(fields) => fields,
        _ => panic!("no object"),
    }
}

fn parameter(it: &mut Declaration, command: usize, place: usize) -> &mut Field {
    &mut fields(&mut it.commands[command].input)[place]
}

fn map(it: &mut Declaration) -> &mut ArgumentMap {
    match &mut it.commands[TIME_CURSORS].route {
        Route::Mapped(map) => map,
        _ => panic!("no map"),
    }
}

fn selection(it: &mut Declaration) -> &mut Selection {
    match &mut it.commands[15].route {
        Route::Selected(selection) => selection,
        _ => panic!("no selection"),
    }
}

/// Gives the status one more field.
fn with_status_field(shape: Shape) -> impl FnOnce(&mut Declaration) {
    |it| {
        if let Output::Json { schema, .. } = &mut it.tools[STATUS].output {
            fields(schema).push(Field::new("extra", shape));
        }
    }
}

#[test]
fn a_contract_reads_as_plain_data() {
    let data = json!(Rigol::declaration().compile().unwrap());
    let waveform = &data["tools"][WAVEFORM];
    let defaults =
        json!({"channel": 1, "mode": "screen", "max_points": 1000, "include_data": true});
    assert_eq!(waveform["defaults"], defaults);
    assert_eq!(waveform["input"]["additionalProperties"], false);
    assert_eq!(
        waveform["prerequisite"]["lines"],
        json!({"first": 518, "last": 525})
    );
    assert_eq!(
        data["tools"][TIMEBASE]["defaults"],
        json!({"scale": null, "offset": null})
    );
    assert_eq!(data["source"]["receiver"], "mcp");
}

#[test]
fn the_declaration_is_bounded() {
    refuses("number of tools is 0", |it| it.tools.clear());
    refuses("number of tools is 65", |it| {
        it.tools.resize(65, it.tools[0].clone())
    });
    refuses("number of commands is 257", |it| {
        it.commands.resize(257, it.commands[0].clone())
    });
    refuses("request_timeout_ms` is 60001", |it| {
        it.request_timeout_ms = 60_001
    });
    refuses("stop_timeout_ms` is 10001", |it| {
        it.stop_timeout_ms = 10_001
    });
    refuses("stop_timeout_ms` is 0", |it| it.stop_timeout_ms = 0);
    refuses("max_message_bytes` is 16777217", |it| {
        it.max_message_bytes = (16 << 20) + 1
    });
    refuses("its size in bytes", |it| {
        it.commands[0].notes = Some("x".repeat(1 << 20))
    });
    refuses("`max_bytes` is 4194305", |it| {
        it.tools[0].max_bytes = (4 << 20) + 1
    });
    refuses("`max_pixels` is 0", |it| {
        it.tools[12].output = Output::Png { max_pixels: 0 }
    });
    refuses("prefix's length is 0", |it| {
        it.tools[0].error_prefixes.push(String::new())
    });
}

#[test]
fn names_are_plain_and_distinct() {
    refuses("`a b` is no name", |it| it.commands[0].name = "a b".into());
    refuses("tool `identify` appears twice", |it| {
        it.tools.push(it.tools[0].clone())
    });
    refuses("command `identify` appears twice", |it| {
        it.commands.push(it.commands[0].clone())
    });
}

#[test]
fn every_reference_is_into_one_exact_source() {
    refuses("`commit` must be 40", |it| it.source.commit = "main".into());
    refuses("`sha256` must be 64", |it| {
        it.source.sha256.make_ascii_uppercase()
    });
    refuses("plain path", |it| it.source.path = "../server.py".into());
    refuses("cites lines 147-347", |it| it.tools[0].lines.last = 347);
    refuses("cites lines 0-154", |it| it.tools[0].lines.first = 0);
    refuses("cites lines 375-1", |it| selection(it).lines.last = 1);
}

#[test]
fn schemas_are_closed_and_small() {
    let object = |count| {
        (0..count)
            .map(|it| Field::new(format!("f{it}"), bool::shape()))
            .collect()
    };
    let nested = (0..11).fold(bool::shape(), |inner, _| {
        Shape::new(Kind::Object(vec![Field::new("in", inner)]))
    });
    refuses("not closed", with_status_field(Json::shape()));
    refuses(
        "fields is 65",
        with_status_field(Shape::new(Kind::Object(object(65)))),
    );
    refuses("values is 65", with_status_field(u8::shape().one_of(0..65)));
    refuses(
        "variants is 9",
        with_status_field(Shape::new(Kind::Union(vec![bool::shape(); 9]))),
    );
    refuses(
        "`max_len` is 65537",
        with_status_field(Vec::<u8>::shape().max_len(65_537)),
    );
    refuses("depth is 13", with_status_field(nested));
    refuses("no object", |it| it.tools[0].input = String::shape());
}

#[test]
fn exactly_the_optional_arguments_have_literal_defaults() {
    refuses("`channel` has another default", |it| {
        drop(it.tools[WAVEFORM].defaults.remove("channel"))
    });
    refuses("`action` has another default", |it| {
        drop(it.tools[RUN].defaults.insert("action".into(), "run".into()))
    });
    refuses("no argument `gain`", |it| {
        drop(it.tools[RUN].defaults.insert("gain".into(), 1.into()))
    });
    refuses("make its default null", |it| {
        fields(&mut it.tools[WAVEFORM].input)[0].shape.nullable = true
    });
}

#[test]
fn every_tool_has_a_primary_command_and_every_command_a_declared_tool() {
    refuses(
        "tool `get_cursor_values`: it has no primary command",
        |it| drop(it.commands.remove(8)),
    );
    refuses("no tool `scpi_command`", |it| {
        it.commands[0].tool = "scpi_command".into()
    });
}

#[test]
fn a_numeric_input_needs_a_sourced_or_operator_required_limit() {
    let cause = "a number needs";
    refuses(cause, |it| {
        parameter(it, CHANNEL, 0).shape.limits.source = None
    });
    refuses(cause, |it| {
        parameter(it, CHANNEL, 0).shape.limits.max = None
    });
    refuses(cause, |it| {
        parameter(it, TIME_CURSORS, 1)
            .shape
            .limits
            .operator_required = false
    });
}

#[test]
fn a_parameter_cannot_change_its_arguments_unit_schema_or_default() {
    refuses("is in `s`", |it| {
        parameter(it, TIMEBASE, 0).shape.unit = Some("ms".into())
    });
    refuses("types differ", |it| {
        parameter(it, TIMEBASE, 0).shape.kind = i32::shape().kind
    });
    refuses("looser", |it| {
        parameter(it, CHANNEL, 0).shape.limits.max = Some(5.into())
    });
    refuses("looser", |it| {
        parameter(it, RUN, 0).shape.limits.allowed = None
    });
    refuses("require the parameter too", |it| {
        parameter(it, RUN, 0).required = false
    });
    refuses("defaults differ", |it| {
        parameter(it, WAVEFORM, 0).shape.default = Some(2.into())
    });
}

#[test]
fn a_map_sends_each_parameter_once_and_only_valid_arguments() {
    let putting =
        |name: &'static str, from| move |it: &mut _| drop(map(it).insert(name.into(), from));
    refuses("no argument `gain`", putting("gain", Argument::constant(1)));
    refuses(
        "cursor_type",
        putting("cursor_type", Argument::constant("PHASE")),
    );
    refuses(
        "no parameter `gain`",
        putting("position_a", Argument::input("gain")),
    );
    refuses(
        "`source` appears twice",
        putting("track_source_a", Argument::input("source")),
    );
    refuses("`position_b` is never sent", |it| {
        drop(map(it).remove("position_b"))
    });
    refuses("required argument `action`", |it| {
        fields(&mut it.commands[RUN].input).clear()
    });
}

#[test]
fn a_selection_is_finite_and_stays_inside_the_declaration() {
    refuses("number of maps is 9", |it| {
        selection(it)
            .maps
            .extend((0..6).map(|n| (n.to_string(), ArgumentMap::new())))
    });
    refuses("number of maps is 0", |it| selection(it).maps.clear());
    refuses("no tool `other`", |it| {
        selection(it).prepare.tool = "other".into()
    });
    refuses("arguments.mode", |it| {
        selection(it).prepare.arguments["mode"] = "XY".into()
    });
    refuses("has no `kind`", |it| {
        selection(it).observe.path = "kind".into()
    });
    refuses("selector is no string", |it| {
        let observe = &mut selection(it).observe;
        (observe.tool, observe.path) = ("get_status".into(), "trigger".into());
    });
}

#[test]
fn only_a_read_only_json_tool_is_observed() {
    for tool in ["configure_timebase", "identify"] {
        refuses("read `trigger_status`: `", |it| {
            it.reads.get_mut("trigger_status").unwrap().tool = tool.into()
        });
        refuses("cannot be observed", |it| {
            it.safety.as_mut().unwrap().observe.tool = tool.into()
        });
    }
}

#[test]
fn the_stop_and_prerequisites_compare_values_that_can_occur() {
    refuses("the stop: equals", |it| {
        it.safety.as_mut().unwrap().equals = true.into()
    });
    refuses("the stop: arguments", |it| {
        it.safety.as_mut().unwrap().command.arguments.clear()
    });
    refuses("must be effectful", |it| it.tools[RUN].effectful = false);
    refuses("tool `get_waveform`: mode", |it| {
        it.tools[WAVEFORM].prerequisite.as_mut().unwrap().when = "deep".into()
    });
    refuses("has no `max_points`", |it| {
        it.tools[WAVEFORM].echoes.push("max_points".into())
    });
}

#[test]
fn every_problem_is_reported_at_once() {
    let mut declaration = Rigol::declaration();
    (declaration.stop_timeout_ms, declaration.tools[0].max_bytes) = (0, 0);
    assert_eq!(declaration.compile().unwrap_err().0.len(), 2);
}
