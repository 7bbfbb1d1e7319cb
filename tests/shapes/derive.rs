//! What the derive makes of attributes and doc comments.

use mhp::Schema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{refusal, resolve};

/// How hard to mix.
#[derive(Schema, Serialize, Deserialize, Default)]
#[serde(rename_all = "lowercase")]
enum Speed {
    /// Safe for cells.
    #[default]
    Slow,
    Fast,
}

#[test]
fn a_struct_exports_closed_json_schema() {
    const MOST: f32 = 0.7;

    /// One dose,
    /// mixed.
    ///
    /// Check that:
    /// - the tip is on
    #[derive(Schema, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Dose {
        /// Per well.
        #[schema(unit = "mL", min = -1, max = MOST, resolution = 0.1, source = "p. 4")]
        well_volume: f64,
        #[serde(default)]
        speed: Speed,
        #[schema(one_of(1, 8))]
        tips: Option<u8>,
    }

    let expected = json!({
        "type": "object",
        "description": "One dose, mixed.\n\nCheck that:\n- the tip is on",
        "additionalProperties": false,
        "required": ["wellVolume"],
        "properties": {
            "wellVolume": {
                "type": "number", "minimum": -1, "maximum": 0.7, "description": "Per well.",
                "x-unit": "mL", "x-resolution": 0.1, "x-source": "p. 4",
            },
            "speed": {
                "type": "string", "enum": ["slow", "fast"], "default": "slow",
                "description": "How hard to mix.\n- slow: Safe for cells.",
            },
            "tips": {"type": ["integer", "null"], "minimum": 0, "maximum": 255, "enum": [1, 8, null]},
        },
    });
    assert_eq!(Dose::shape().json_schema(), expected);
}

#[test]
fn a_serde_default_is_held_to_limits_that_were_tightened_later() {
    #[derive(Schema, Serialize, Deserialize)]
    struct Spin {
        #[serde(default)]
        rpm: u32,
    }
    let mut shape = Spin::shape();
    let mhp::shape::Kind::Object(fields) = &mut shape.kind else {
        panic!("a struct is an object");
    };
    fields[0].shape.limits.min = Some(100.into());
    let violation = shape.resolve("spin", &mut json!({})).unwrap_err();
    assert_eq!(violation.to_string(), "spin.rpm: 0 is below min 100");
}

#[test]
fn an_enum_is_refused_in_terms_of_the_variant_that_was_meant() {
    #[derive(Schema, Serialize, Deserialize)]
    #[serde(tag = "op", rename_all = "snake_case")]
    enum Step {
        Home,
        Hold {
            #[schema(max = 60, default = 5)]
            seconds: u8,
        },
    }
    assert_eq!(
        resolve::<Step>(json!({"op": "hold"})),
        Ok(json!({"op": "hold", "seconds": 5}))
    );
    assert_eq!(
        refusal::<Step>(json!({"op": "hold", "seconds": 61})),
        "-32010 it.seconds: 61 is above max 60"
    );
    assert_eq!(
        refusal::<Step>(json!({"op": "spin"})),
        r#"-32014 it: expected one of {"op": "home", ...}, {"op": "hold", ...}; got {"op":"spin"}"#
    );
    assert_eq!(
        refusal::<Speed>(json!("Fast")),
        r#"-32010 it: "Fast" is not one of "slow", "fast""#
    );
}

#[test]
fn every_case_rule_renames_as_serde_does() {
    macro_rules! check {
        ($($rule:literal)*) => {$({
            #[derive(Schema, Serialize)]
            #[serde(rename_all = $rule, rename_all_fields = $rule)]
            enum Sample {
                ReadUVLamp2 { _wave_length_2: u8, r#type: u8 },
            }
            let written = json!(Sample::ReadUVLamp2 { _wave_length_2: 1, r#type: 2 });
            assert_eq!(Sample::shape().check($rule, &written), Ok(()));
        })*};
    }
    check! {
        "lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case" "SCREAMING_SNAKE_CASE"
        "kebab-case" "SCREAMING-KEBAB-CASE"
    }
}
