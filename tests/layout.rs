//! The library's modules import only from those above them in the architecture's table.

use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mhp/src");

fn layers() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| Module"));
    let rows = rows.skip(2).take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('`').nth(1).unwrap()).collect()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|it| files(&it.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// Each source file, with its module and its lines of code.
fn sources() -> Vec<(PathBuf, String, Vec<String>)> {
    let is_module = |file: &PathBuf| {
        file.extension().is_some_and(|it| it == "rs")
            && !["lib.rs", "main.rs"]
                .iter()
                .any(|it| *file == Path::new(SOURCE).join(it))
    };
    let read = |file: PathBuf| {
        let top = file.strip_prefix(SOURCE).unwrap().iter().next().unwrap();
        let module = Path::new(top).file_stem().unwrap().display().to_string();
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let code = code.map(str::to_owned).collect();
        (file, module, code)
    };
    files(Path::new(SOURCE))
        .into_iter()
        .filter(is_module)
        .map(read)
        .collect()
}

#[test]
fn imports_point_up() {
    let layers = layers();
    let rank = |name: &str| layers.iter().position(|layer| *layer == name);
    for (file, module, code) in sources() {
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is not in the table"));
        let is_test = module == "interleavings" || file.iter().any(|part| part == "tests");
        let paths = code.iter().flat_map(|line| line.split("crate::").skip(1));
        for path in paths.filter(|_| !is_test) {
            let name = path
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next();
            // A name from the crate's root would hide which module it comes from.
            let used = rank(name.unwrap());
            assert!(
                used.is_some_and(|used| used <= own),
                "{}: crate::{path}",
                file.display()
            );
        }
    }
}

#[test]
fn the_core_knows_nothing_of_http_mcp_or_async() {
    for (file, module, code) in sources() {
        if ["rpc", "lab", "program", "cli"].contains(&module.as_str()) {
            continue;
        }
        for word in [
            "tokio::",
            "axum::",
            "ureq::",
            "rmcp::",
            "async fn",
            "on_termination(",
        ] {
            let is_used = code.iter().any(|line| line.contains(word));
            assert!(!is_used || module == "os", "{}: {word}", file.display());
        }
    }
}
