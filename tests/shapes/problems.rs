//! Mistakes in a shape that the compiler cannot see.

use mhp::Schema;
use mhp::shape::{Field, Kind, Shape};

#[test]
fn each_mistake_is_one_problem() {
    let twice = vec![Field::new("a", u8::shape()); 2];
    let cases = [
        (f64::shape().min(2).max(1), "min 2 is above max 1"),
        (u8::shape().min(300), "min 300 is above max 255"),
        (f64::shape().max(f64::NAN), "`max` must be a finite number"),
        (f64::shape().max(1).max(2), "`max` 2 is looser"),
        (u8::shape().one_of([1]).one_of([1, 2]), "`one_of` adds 2"),
        (
            f64::shape().max(1).default_value(2),
            "the default is refused: 2 is above max 1",
        ),
        (
            f64::shape().default_value(f64::NAN),
            "the default cannot be used",
        ),
        (
            <Vec<String>>::shape().min(1),
            "`min` cannot limit type string",
        ),
        (
            f64::shape().max_len(1),
            "`max_len` needs a string or an array",
        ),
        (
            <[u8; 2]>::shape().max_len(3),
            "cannot change a fixed length",
        ),
        (
            String::shape().max_bytes(1),
            "`max_bytes` needs `mhp::Json`",
        ),
        (
            String::shape().min_len(5000),
            "min_len 5000 is above max_len 4096",
        ),
        (f64::shape().resolution(0), "above zero"),
        (u8::shape().resolution(0.5), "must be whole"),
        (u8::shape().one_of(["a"]), "an allowed value does not fit"),
        (u8::shape().one_of([0; 0]), "no value is allowed"),
        (Shape::new(Kind::Object(twice)), "two fields are named `a`"),
        (
            Shape::new(Kind::Union(vec![f64::shape(), u8::shape()])),
            "looks like an earlier one",
        ),
    ];
    for (shape, expected) in cases {
        let problems = shape.problems();
        assert!(
            matches!(&problems[..], [only] if only.contains(expected)),
            "{problems:?}"
        );
    }
}

#[test]
fn a_default_may_wait_for_the_operator() {
    let shape = f64::shape().operator_required().default_value(1);
    assert_eq!(shape.problems(), [""; 0]);
}

#[test]
#[expect(dead_code, reason = "only the shapes are used")]
fn types_that_hold_each_other_are_a_problem_and_no_overflow() {
    #[derive(Schema)]
    struct Rack {
        plates: Vec<Plate>,
    }
    #[derive(Schema)]
    struct Plate {
        home: Option<Box<Rack>>,
    }
    let problems = Rack::shape().problems();
    assert_eq!(problems.len(), 1);
    assert!(problems[0].starts_with("plates.home: ") && problems[0].contains("Rack` holds itself"));
}
