//! What a process holds, by Linux's account.

use std::fs;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub resident_kib: usize,
    pub threads: usize,
    pub files: usize,
}

impl Usage {
    pub fn of(process: u32) -> Self {
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let number = |key: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(key));
            let number = line.unwrap().split_whitespace().next();
            number.unwrap().parse().unwrap()
        };
        Self {
            resident_kib: number("RssAnon:"),
            threads: number("Threads:"),
            files: fs::read_dir(format!("/proc/{process}/fd")).unwrap().count(),
        }
    }

    /// The slack is for pools, whose size follows the load of the moment.
    pub fn has_no_more_handles_than(self, earlier: Self) -> bool {
        self.threads <= earlier.threads + 8 && self.files <= earlier.files + 8
    }
}

/// The parent of a process that has not ended.
fn parent(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

pub fn is_alive(process: u32) -> bool {
    parent(process).is_some()
}

pub fn children(process: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(|it| parent(*it) == Some(process)).collect()
}
