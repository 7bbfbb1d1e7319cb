use mhp_fixtures::rigol::tools::GetWaveform;
use mhp_fixtures::rigol::waveform::{Mode, Preamble, Waveform, WaveformError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn preamble() -> Preamble {
    "0,0,1000,1,1E-08,-5E-06,0,4E-03,0,128".parse().unwrap()
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn every_recorded_waveform_is_reproduced_exactly() {
    let cases = crate::recorded_cases(&["get_waveform"]);
    assert!(cases.len() > 10);
    for case in cases {
        let with: GetWaveform = serde_json::from_value(case["arguments"].clone()).unwrap();
        let preamble = case["scope"]["preamble"].as_str().unwrap().parse().unwrap();
        let term = |name: &str| case["scope"]["samples"][name].as_u64().unwrap();
        let (base, mul, add, modulus) = (term("base"), term("mul"), term("add"), term("mod"));
        let sample = |i| u8::try_from(base + (i * mul + add) % modulus).unwrap();
        let samples: Vec<u8> = (0..term("count")).map(sample).collect();
        let max_points = with.include_data.then_some(with.max_points);
        let waveform = Waveform::new(with.channel, with.mode, &preamble, &samples, max_points);
        if case["result"]["error"].is_string() {
            assert_eq!(waveform, Err(WaveformError::Empty));
        } else {
            // As text, which tells the two zeros apart.
            let ours = json!(waveform.unwrap()).to_string();
            assert_eq!(ours, case["result"].to_string(), "{}", case["name"]);
        }
    }
}

#[test]
fn the_decimation_factor_is_rounded_down() {
    for (captured, factor, returned) in [(9, 1, 9), (19, 1, 19), (20, 2, 10), (21, 2, 11)] {
        let samples = vec![128; captured];
        let waveform = Waveform::new(1, Mode::Screen, &preamble(), &samples, Some(10)).unwrap();
        assert_eq!(waveform.decimation_factor, Some(factor));
        assert_eq!(waveform.points_returned, Some(returned));
        assert_eq!(waveform.time_s.unwrap().len(), returned);
    }
}

#[test]
fn a_malformed_preamble_is_refused() {
    let texts = [
        "",
        "0,0,1,1,1,1,0,1,0",
        "0,0,1,1,1,1,0,1,0,128,0",
        "0,0,1,1,nan,1,0,1,0,128",
        "0,0,-1,1,1,1,0,1,0,128",
        "0,0,1.5,1,1,1,0,1,0,128",
    ];
    for text in texts {
        assert_eq!(text.parse::<Preamble>(), Err(WaveformError::Preamble));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn volts_are_rounded_as_their_exact_decimals_are(halves in 1..5000_u32, power in -9..12) {
        let y_increment = f64::from(halves) * 5.0 * 10_f64.powi(power);
        let preamble = Preamble { y_increment, ..preamble() };
        let codes: Vec<u8> = (0..=255).collect();
        let waveform = Waveform::new(1, Mode::Screen, &preamble, &codes, Some(256)).unwrap();
        for (code, volts) in codes.into_iter().zip(waveform.voltage_v.unwrap()) {
            let exact = (f64::from(code) - 128.0) * y_increment;
            let expected: f64 = format!("{exact:.6}").parse().unwrap();
            prop_assert_eq!(volts.to_bits(), expected.to_bits(), "{}", exact);
        }
    }
}
