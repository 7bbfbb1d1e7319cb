//! Follows docs/writing-a-driver.md, by its own text.

use std::path::{Path, PathBuf};
use std::process::Command;

const GUIDE: &str = include_str!("../../../docs/writing-a-driver.md");

#[test]
#[ignore = "builds a crate, and needs MHP_PYTHON"]
fn the_guide_ends_with_python_operating_a_hotplate() {
    let (mut script, mut expected) = (String::new(), "");
    let parts: Vec<_> = GUIDE.split("```").collect();
    for [prose, block] in parts.as_chunks::<2>().0 {
        let (language, text) = block.split_once('\n').unwrap();
        let file = prose
            .trim_end()
            .strip_suffix("`:")
            .and_then(|it| it.rsplit('`').next());
        match (language, file) {
            (_, Some(file)) => {
                script += &format!("mkdir -p $(dirname {file})\ncat > {file} <<'END'\n{text}END\n");
            }
            ("sh", None) => script += text,
            ("text", None) => expected = text,
            _ => {}
        }
    }

    let python = PathBuf::from(std::env::var_os("MHP_PYTHON").expect("set MHP_PYTHON"));
    let tools =
        [Path::new(env!("CARGO_BIN_EXE_mhp")), &python].map(|it| it.parent().unwrap().to_owned());
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path)));
    let folder = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).env("PATH", path.unwrap());
    let said = crate::new::succeeded(
        crate::new::confine(&mut shell, folder.path())
            .output()
            .unwrap(),
    );
    assert!(
        expected.contains("refused") && said.ends_with(expected),
        "{said}"
    );
}
