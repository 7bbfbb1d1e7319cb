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
