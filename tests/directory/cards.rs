//! A made-up lab of any size, the same on every run.

use serde_json::{Value, json};

/// Each class, what it does, and its capabilities.
const KINDS: [(&str, &str, &str); 8] = [
    (
        "thermocycler",
        "Heats and cools 96-well plates for PCR",
        "block_temp lid_temp lid_closed target_temp run_protocol open_lid",
    ),
    (
        "centrifuge",
        "Spins tubes and plates, with a cooled rotor",
        "rotor_speed chamber_temp lid_closed target_rpm spin open_lid",
    ),
    (
        "pump",
        "Dispenses liquid from a syringe at a steady rate",
        "clamped dispensed rate dispense withdraw purge",
    ),
    (
        "plate_reader",
        "Reads absorbance and fluorescence of plates by spectrophotometry",
        "drawer_open lamp_hours wavelength read_plate eject",
    ),
    (
        "robot_arm",
        "Moves plates and racks between instruments",
        "position gripper_closed speed move_to pick place home",
    ),
    (
        "incubator",
        "Keeps cell cultures warm under CO2",
        "chamber_temp co2 humidity target_temp shake",
    ),
    (
        "gas_chromatograph",
        "Separates volatile compounds on a column",
        "oven_temp inlet_pressure carrier_flow run_method bake",
    ),
    (
        "balance",
        "Weighs powders to 0.1 mg",
        "mass stable unit tare calibrate",
    ),
];
const WORDS: &str = "shared calibrated weekly booking required noisy sterile spare fast quiet \
    validated legacy cold room fume hood training needed overnight runs allowed service due";

/// Rows of a manifest.
pub fn manifest(count: usize) -> Vec<Value> {
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = move |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    let row = |number| {
        let (class, does, names) = KINDS[below(KINDS.len())];
        let names: Vec<_> = names.split(' ').collect();
        let mut some = |most| -> Vec<_> {
            let count = below(most);
            (0..count).map(|_| words[below(words.len())]).collect()
        };
        let (remarks, tags) = (some(12).join(" "), some(4));
        let card = json!({
            "id": format!("{class}-{number:05}"),
            "class": class,
            "make": format!("Maker{}", below(12)),
            "model": format!("M-{}", 100 * below(40)),
            "location": format!("Building {}, Bay {}", below(4), below(30)),
            "description": format!("{does}. {remarks}"),
            "tags": tags,
            "signals": names[..2],
            "settings": names[2..4],
            "actions": names[4..],
        });
        json!({"card": card, "target": format!("stdio:device-{number}")})
    };
    (0..count).map(row).collect()
}
