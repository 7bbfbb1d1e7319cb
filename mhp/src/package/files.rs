//! A package's files, in a folder or in memory, and the resources among them.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::{CARD_FILE, Finding, Findings};
use crate::record::{Error, ErrorKind};

/// The most bytes of a card, descriptor, config or overlay.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_RESOURCE_CHARS: usize = 64_000;
const MAX_RESOURCES: usize = 100_000;
const MAX_FOLDER_DEPTH: usize = 32;
const TEXT_EXTENSIONS: [&str; 12] = [
    "md", "txt", "yaml", "yml", "json", "jsonl", "py", "rhai", "rs", "csv", "toml", "sh",
];

#[derive(Debug)]
pub(super) enum Files {
    Folder {
        /// As the user gave it, for messages.
        given: PathBuf,
        root: PathBuf,
    },
    Embedded(BTreeMap<String, String>),
}

/// A package's resources.
#[derive(Default)]
pub(crate) struct Listing {
    /// Sorted.
    pub paths: Vec<String>,
    /// There are more, past a limit. Those nearest the top are listed.
    pub is_cut: bool,
}

impl Listing {
    /// What to say of one that is cut.
    pub(super) fn warning(&self) -> Option<Finding> {
        let cause = format!(
            "not every file is listed as a resource: the limits are {MAX_RESOURCES} files and \
             {MAX_FOLDER_DEPTH} levels of folders"
        );
        (self.is_cut).then(|| Finding::warning(cause, "keep data outside the package"))
    }
}

impl Files {
    pub fn folder(given: &Path) -> Result<Self, Findings> {
        let cause = match given.canonicalize() {
            Ok(root) if root.is_dir() => {
                return Ok(Self::Folder {
                    given: given.to_owned(),
                    root,
                });
            }
            Ok(_) => "this is not a folder".to_owned(),
            Err(error) => format!("cannot open this folder: {error}"),
        };
        let fix = format!("name the folder that holds {CARD_FILE}");
        Err(Finding::error(cause, fix)
            .in_file(given.display().to_string())
            .into())
    }

    pub fn embedded(files: &[(&str, &str)]) -> Self {
        Self::Embedded(
            files
                .iter()
                .map(|&(path, text)| (path.to_owned(), text.to_owned()))
                .collect(),
        )
    }

    pub fn dir(&self) -> Option<&Path> {
        match self {
            Self::Folder { root, .. } => Some(root),
            Self::Embedded(_) => None,
        }
    }

    /// How messages name a file.
    pub fn label(&self, name: &str) -> String {
        match self {
            Self::Folder { given, .. } => given.join(name).display().to_string(),
            Self::Embedded(_) => name.to_owned(),
        }
    }

    /// True for a broken link too, so that reading it fails aloud.
    pub fn exists(&self, name: &str) -> bool {
        match self {
            Self::Folder { root, .. } => root.join(name).symlink_metadata().is_ok(),
            Self::Embedded(files) => files.contains_key(name),
        }
    }

    pub fn text(&self, name: &str, findings: &mut Findings) -> Option<String> {
        match self {
            Self::Folder { root, .. } => read_text(&root.join(name), &self.label(name), findings),
            Self::Embedded(files) => {
                let text = files.get(name).ok_or(io::ErrorKind::NotFound.into());
                decode(text.map(String::as_bytes), name, findings)
            }
        }
    }

    pub fn list(&self) -> Listing {
        let mut listing = match self {
            Self::Folder { root, .. } => list_folder(root),
            Self::Embedded(files) => {
                let is_resource = |path: &&String| is_visible(path) && *path != CARD_FILE;
                Listing {
                    paths: files.keys().filter(is_resource).cloned().collect(),
                    is_cut: false,
                }
            }
        };
        listing.paths.sort_unstable();
        listing
    }

    /// The reply to `resources/read`.
    pub fn resource(&self, path: &str) -> Result<Value, Error> {
        let unknown = || {
            let message =
                format!("the package has no resource {path:?}; use a path from resources/list");
            Error::new(ErrorKind::UnknownName, message)
        };
        let reply = match self {
            Self::Folder { root, .. } => {
                let file = file_inside(root, path).ok_or_else(unknown)?;
                File::open(file).and_then(|file| resource_reply(path, file.metadata()?.len(), file))
            }
            Self::Embedded(files) => {
                let text = files
                    .get(path)
                    .filter(|_| is_visible(path))
                    .ok_or_else(unknown)?;
                resource_reply(path, text.len() as u64, text.as_bytes())
            }
        };
        reply.map_err(|error| {
            Error::new(ErrorKind::Failed, format!("cannot read {path:?}: {error}"))
        })
    }
}

/// The text of a file that holds rules, with `\n` line ends and no byte order mark.
pub(super) fn read_text(path: &Path, label: &str, findings: &mut Findings) -> Option<String> {
    // Opening a pipe would wait for its writer.
    let file = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("it is not a regular file")),
    });
    decode(file, label, findings)
}

fn decode(file: io::Result<impl Read>, label: &str, findings: &mut Findings) -> Option<String> {
    let mut bytes = Vec::new();
    let finding = match file.and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
    {
        Err(error) => Finding::error(
            format!("cannot read this file: {error}"),
            "check its name and permissions",
        ),
        Ok(size) if size as u64 > MAX_FILE_BYTES => Finding::error(
            format!(
                "the file is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            ),
            "move long text and tables to references/",
        ),
        Ok(_) => match std::str::from_utf8(&bytes) {
            Ok(text) => return Some(as_meant(text)),
            Err(error) => Finding {
                line: Some(
                    bytes[..error.valid_up_to()]
                        .split(|byte| *byte == b'\n')
                        .count(),
                ),
                ..Finding::error(
                    "the text is not UTF-8",
                    "save the file with the UTF-8 encoding",
                )
            },
        },
    };
    findings.push(finding.in_file(label));
    None
}

/// Undoes what editors and web pages do to text. YAML does not take a no-break space for a space.
fn as_meant(text: &str) -> String {
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let mut parts = text.split('\u{a0}');
    let mut meant = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_layout = meant.is_empty()
            || meant.ends_with([' ', '\n', ':', ',', '-', '{', '['])
            || part.starts_with('\n');
        meant.push(if is_layout { ' ' } else { '\u{a0}' });
        meant.push_str(part);
    }
    meant
}

fn resource_reply(path: &str, size: u64, content: impl Read) -> io::Result<Value> {
    let extension = Path::new(path).extension().unwrap_or_default();
    let is_text = TEXT_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    if is_text || path.starts_with("scripts/") {
        // One more character than is served, at up to four bytes each.
        let most = 4 * (MAX_RESOURCE_CHARS as u64 + 1);
        let mut bytes = Vec::with_capacity(size.min(most) as usize);
        content.take(most).read_to_end(&mut bytes)?;
        if is_text || !bytes.contains(&0) {
            let text = String::from_utf8_lossy(&bytes);
            let mut rest = text.chars();
            rest.nth(MAX_RESOURCE_CHARS - 1);
            let served = &text[..text.len() - rest.as_str().len()];
            return Ok(json!({"path": path, "text": served, "truncated": rest.next().is_some()}));
        }
    }
    Ok(
        json!({"path": path, "bytes": size, "text": null, "note": "not a text file, so only its size is served"}),
    )
}

/// Whether `path` only leads down, and through nothing hidden.
fn is_visible(path: impl AsRef<Path>) -> bool {
    path.as_ref().components().all(|component| match component {
        Component::Normal(name) => {
            !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__"
        }
        Component::CurDir => true,
        _ => false,
    })
}

/// The regular file that `path` names, unless a link leads it out of `root` or to a hidden file.
fn file_inside(root: &Path, path: &str) -> Option<PathBuf> {
    let file = is_visible(path)
        .then(|| root.join(path))?
        .canonicalize()
        .ok()?;
    (is_visible(file.strip_prefix(root).ok()?) && file.is_file()).then_some(file)
}

/// Goes level by level. Links to folders are not followed, so there are no cycles.
fn list_folder(root: &Path) -> Listing {
    let mut listing = Listing::default();
    let mut folders = VecDeque::from([(String::new(), 0)]);
    while let Some((prefix, depth)) = folders.pop_front() {
        let folder = root.join(&prefix);
        // Cargo marks its build folder with this tag.
        if depth == 1 && folder.join("CACHEDIR.TAG").exists() {
            continue;
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            let path = format!("{prefix}{name}");
            if !is_visible(&name) || path == CARD_FILE {
                continue;
            } else if kind.is_dir() {
                match depth < MAX_FOLDER_DEPTH && folders.len() < MAX_RESOURCES {
                    true => folders.push_back((path + "/", depth + 1)),
                    false => listing.is_cut = true,
                }
            } else if kind.is_file() || file_inside(root, &path).is_some() {
                if listing.paths.len() == MAX_RESOURCES {
                    listing.is_cut = true;
                    return listing;
                }
                listing.paths.push(path);
            }
        }
    }
    listing
}
