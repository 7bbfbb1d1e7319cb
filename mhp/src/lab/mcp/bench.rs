//! What the tools share for as long as a client is served.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use super::call::{Caller, Delivery};
use super::finder::Finder;
use super::reports::Reports;
use super::shelf::Shelf;
use super::station::Station;
use super::updates::Updates;
use crate::lab::Lab;
use crate::lab::script::{Running, Script};
use crate::record::{Error, ErrorKind, Operation, Preview};
use crate::sync::{self, Instant, Mutex};

/// How long the end waits for calls that are under way.
const PARTING_PATIENCE: Duration = Duration::from_secs(2);
const GONE: &str = "the MCP client has gone";

pub(super) struct Bench {
    pub(super) lab: Lab,
    pub(super) shelf: Shelf,
    pub(super) finder: Finder,
    pub(super) updates: Updates,
    pub(super) reports: Reports,
    stations: Mutex<BTreeMap<String, Arc<Station>>>,
    /// Effects of calls whose result the model has not had. There is one at most for each call.
    untold: Mutex<Vec<(Delivery, String)>>,
    stops: AtomicU64,
    /// No more can come from the client.
    is_deserted: AtomicBool,
    is_closing: AtomicBool,
}

impl Bench {
    pub(super) fn new(lab: Lab) -> Self {
        Self {
            finder: Finder::new(&lab),
            lab,
            shelf: Shelf::default(),
            updates: Updates::default(),
            reports: Reports::default(),
            stations: Mutex::default(),
            untold: Mutex::default(),
            stops: AtomicU64::new(0),
            is_deserted: AtomicBool::new(false),
            is_closing: AtomicBool::new(false),
        }
    }

    pub(super) fn station(&self, id: &str) -> Result<Arc<Station>, Error> {
        // Only the lab's own devices get a row.
        self.lab.target(id)?;
        let mut stations = self.stations.lock();
        let station = stations.entry(id.to_owned());
        Ok(station.or_insert_with(|| Station::new(id).into()).clone())
    }

    /// Asks a person. A stop withdraws the question, since they would answer for another world.
    pub(super) fn confirm(&self, caller: &Caller, deed: &str, lines: &str) -> Result<(), Error> {
        let stops = self.stops.load(SeqCst);
        caller.confirm(deed, lines, || self.stops.load(SeqCst) != stops)
    }

    /// Shows a person the resolved request, with what the device's owner wrote about it.
    pub(super) fn confirm_request(&self, caller: &Caller, request: &Preview) -> Result<(), Error> {
        let section = match request.operation {
            Operation::Write => "settings",
            Operation::Invoke => "actions",
            Operation::Resume | Operation::Reset => {
                return self.confirm(caller, &request.to_string(), "");
            }
        };
        let select = json!({"select": {section: [request.capability]}});
        let device = self.lab.device(&request.device);
        let described = device.and_then(|device| device.query("device/describe", select));
        let described = described.unwrap_or_default();
        let notes = described[section][0]["notes"].as_str().unwrap_or_default();
        self.confirm(caller, &request.to_string(), notes)
    }

    pub(super) fn withdraw_questions(&self) {
        self.stops.fetch_add(1, SeqCst);
    }

    /// Notes that `deed` may have left, in case the model never gets this call's result.
    pub(super) fn owe_word(&self, caller: &Caller, deed: String) {
        self.untold.lock().push((caller.delivery.clone(), deed));
    }

    /// A model whose call was cancelled may be repeating it, so it is told first, once.
    pub(super) fn check_all_told(&self) -> Result<(), Error> {
        let mut untold = self.untold.lock();
        untold.retain(|(delivery, _)| !delivery.is_made());
        let lost = untold.extract_if(.., |(delivery, _)| delivery.is_lost());
        let lost: Vec<_> = lost.map(|(_, deed)| deed).collect();
        if lost.is_empty() {
            return Ok(());
        }
        let message = format!(
            "this request was not sent, since you never got the result of an earlier one that was: \
             {}. See what came of that with mhp_data, and do not repeat it",
            lost.join("; ")
        );
        Err(Error::new(ErrorKind::DeviceBusy, message))
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.load(SeqCst)
    }

    /// The client has gone, so nobody could stop a script or answer a question.
    pub(super) fn end_scripts(&self) {
        self.is_deserted.store(true, SeqCst);
        self.withdraw_questions();
        self.lab.site.halt_runs(None, GONE);
    }

    /// Starts a script, which ends at once if the client has gone.
    pub(super) fn start(&self, script: &Script) -> Running {
        let running = script.start(&self.lab);
        if self.is_deserted.load(SeqCst) {
            running.end(GONE);
        }
        running
    }

    /// Ends every script and question, and lets go of every device.
    pub(super) fn close(bench: Arc<Self>) {
        bench.is_closing.store(true, SeqCst);
        bench.end_scripts();
        // Each thread that still works holds a share, and could start a released device again.
        let began = Instant::now();
        while Arc::strong_count(&bench) > 1 && began.elapsed() < PARTING_PATIENCE {
            sync::sleep(Duration::from_millis(1));
        }
        for member in bench.lab.site.members() {
            member.close();
        }
    }
}
