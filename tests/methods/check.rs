//! Checking a folder.

use mhp::methods::check_folder;
use mhp::{Error, ErrorKind};
use serde_json::json;

use crate::bench::{ACTION, Bench};

#[test]
fn every_problem_is_reported_in_one_pass() {
    let bench = Bench::new();
    for name in ["action", "fine", "hot", "keys", "moved", "retired"] {
        bench.put(
            &format!("p/{name}"),
            json!({"hot": name == "hot" || name == "retired"}),
        );
    }
    bench.retire("p/retired", None).unwrap();
    let mut other = crate::bench::draft("p/action", json!({}));
    other["action"] = json!("purge");
    crate::bench::save(&bench, other).unwrap();
    bench.edit("p/keys.yaml", "status: active", "stauts: active");
    bench.edit("p/moved.yaml", "project: p", "project: q");
    bench.write("p/syntax.yaml", "name: a\n  b: c\n");
    for file in ["README.md", ".hidden", "notes.txt", "Big/m.yaml", "p/m.yml"] {
        bench.write(file, "");
    }

    let problems = check_folder(&bench.root, &[ACTION.into()], |_, params| {
        match params["hot"] == true {
            true => Err(Error::new(ErrorKind::LimitViolation, "too hot")),
            false => Ok(()),
        }
    });
    let expected = [
        ("Big", None, "not a valid project id"),
        ("notes.txt", None, "only project folders"),
        ("p/action.yaml", Some(3), "methods: true"),
        ("p/hot.yaml", Some(4), "too hot"),
        ("p/keys.yaml", Some(15), "did you mean `status`"),
        ("p/keys.yaml", None, "`status` is missing"),
        ("p/m.yml", None, "end in .yaml"),
        ("p/moved.yaml", Some(2), "the path says `p`"),
        ("p/syntax.yaml", Some(2), "not YAML"),
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, (path, line, words)) in problems.iter().zip(expected) {
        assert_eq!(
            (&problem.path, problem.line),
            (&bench.root.join(path), line)
        );
        assert!(problem.message.contains(words), "{problem:?}");
    }
}

#[test]
fn a_folder_needs_a_method_driven_action_but_not_the_reverse() {
    let bench = Bench::new();
    let check = |driven: &[String]| check_folder(&bench.root, driven, |_, _| Ok(()));
    assert_eq!((check(&[]), check(&[ACTION.into()])), (vec![], vec![]));
    bench.write("README.md", "");
    assert!(check(&[])[0].message.contains("no method-driven action"));
}
