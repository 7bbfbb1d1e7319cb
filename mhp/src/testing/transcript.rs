//! An instrument that follows a script.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use crate::link::{Connection, LineConfig, Port};
use crate::sync::{Condvar, Instant, Mutex};

/// How many of the latest frames [`Transcript::heard`] keeps.
const MOST_HEARD: usize = 10_000;
/// How long a test waits for the driver before it fails.
const PATIENCE: Duration = Duration::from_secs(30);

/// An instrument that follows a script, to put under a real driver in place of its port.
///
/// Clones share one script: give one to the device and keep one. Steps may be added at any time.
/// A frame that the script does not expect fails its exchange, and [`finish`](Self::finish).
///
/// ```
/// use mhp::testing::Transcript;
/// use mhp::{Device, Line, Setting};
///
/// #[derive(Device, Default)]
/// #[device(class = "pump", link = Line, sync = "VER?")]
/// struct Pump {
///     #[setting(command = "RAT {}", query = "RAT?")]
///     rate: Setting<f64>,
/// }
///
/// let script = Transcript::new()
///     .whenever("VER?", "Pump 1.0")
///     .command("RAT 2.5")
///     .query("RAT?", "2.50");
/// let pump = Device::builder(Pump::default()).link(script.clone()).start()?;
/// pump.control()?.write(Pump::RATE, 2.5).run()?;
/// script.finish();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Transcript(Arc<Stage>);

opaque_debug!(Transcript);

#[derive(Default)]
struct Stage {
    script: Mutex<Script>,
    changed: Condvar,
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    standing: HashMap<String, Option<String>>,
    openings: Vec<String>,
    heard: VecDeque<String>,
    first_mistake: Option<String>,
    replies: VecDeque<String>,
    /// What the last step has done to the replies.
    mishap: Option<Mishap>,
    /// Counts connections. Only the latest works.
    connection: u64,
}

struct Step {
    text: String,
    reply: Option<String>,
    mishap: Option<Mishap>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    Hang,
    LoseReply,
    Disconnect,
}

impl Transcript {
    /// An empty script.
    pub fn new() -> Self {
        Self::default()
    }

    /// Expects `text` next, and says nothing to it.
    pub fn command(&self, text: &str) -> Self {
        self.expect(text, None)
    }

    /// Expects `text` next, and answers it. An acknowledged command is written this way too.
    pub fn query(&self, text: &str, reply: &str) -> Self {
        self.expect(text, Some(reply))
    }

    /// Answers `text` any number of times, unless it is the next step. A later call replaces the
    /// reply.
    pub fn whenever(&self, text: &str, reply: &str) -> Self {
        self.edit(|script| drop(script.standing.insert(text.into(), Some(reply.into()))))
    }

    /// Takes `text` any number of times, and says nothing to it.
    pub fn allow(&self, text: &str) -> Self {
        self.edit(|script| drop(script.standing.insert(text.into(), None)))
    }

    /// Takes any frame that begins with `start`, whatever its value, and says nothing to it.
    pub fn allow_any(&self, start: &str) -> Self {
        self.edit(|script| script.openings.push(start.into()))
    }

    /// After the step just added, the instrument holds back every reply until
    /// [`release`](Self::release). It still hears frames, and the link's timeout still runs.
    #[track_caller]
    pub fn hang(&self) -> Self {
        self.spoil(Mishap::Hang)
    }

    /// The step just added lands, but the driver's next wait for a reply times out, at once.
    #[track_caller]
    pub fn lose_reply(&self) -> Self {
        self.spoil(Mishap::LoseReply)
    }

    /// The step just added lands, and then the connection breaks.
    #[track_caller]
    pub fn disconnect(&self) -> Self {
        self.spoil(Mishap::Disconnect)
    }

    /// Blocks until the instrument hangs. Panics after 30 seconds.
    #[track_caller]
    pub fn wait_for_hang(&self) {
        self.wait("a hang", |script| script.mishap == Some(Mishap::Hang));
    }

    /// Blocks until `text` has been heard. Panics after 30 seconds.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let is_heard = |script: &Script| script.heard.iter().any(|heard| heard == text);
        self.wait(&format!("{text:?}"), is_heard);
    }

    /// Ends the hang, first waiting for it to begin.
    #[track_caller]
    pub fn release(&self) {
        self.wait_for_hang();
        self.edit(|script| script.mishap = None);
    }

    /// The frames that the driver has sent, oldest first, up to the latest 10,000.
    pub fn heard(&self) -> Vec<String> {
        self.0.script.lock().heard.iter().cloned().collect()
    }

    /// Panics if the driver sent anything unexpected, or if steps are left over.
    #[track_caller]
    pub fn finish(&self) {
        if let Some(problem) = self.0.script.lock().problem() {
            panic!("{problem}");
        }
    }

    fn expect(&self, text: &str, reply: Option<&str>) -> Self {
        self.edit(|script| {
            script.steps.push_back(Step {
                text: text.into(),
                reply: reply.map(Into::into),
                mishap: None,
            });
        })
    }

    #[track_caller]
    fn spoil(&self, mishap: Mishap) -> Self {
        let mut script = self.0.script.lock();
        let step = script.steps.back_mut();
        step.expect("add a `command` or `query` first").mishap = Some(mishap);
        self.clone()
    }

    fn edit(&self, change: impl FnOnce(&mut Script)) -> Self {
        change(&mut self.0.script.lock());
        self.0.changed.notify_all();
        self.clone()
    }

    #[track_caller]
    fn wait(&self, what: &str, has_come: impl Fn(&Script) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        let mut script = self.0.script.lock();
        while !has_come(&script) {
            if script.first_mistake.is_some()
                || self.0.changed.wait_until(&mut script, deadline).timed_out()
            {
                let problem = script.problem().unwrap_or("the script has ended".into());
                panic!("waited in vain for {what}: {problem}");
            }
        }
    }
}

impl Script {
    fn hear(&mut self, text: &str) -> io::Result<()> {
        if self.heard.len() == MOST_HEARD {
            self.heard.pop_front();
        }
        self.heard.push_back(text.into());
        if let Some(step) = self.steps.pop_front_if(|step| step.text == text) {
            self.replies.extend(step.reply);
            self.mishap = step.mishap.or(self.mishap);
        } else if let Some(reply) = self.standing.get(text) {
            self.replies.extend(reply.clone());
        } else if !self.openings.iter().any(|start| text.starts_with(start)) {
            let expected = self.steps.front();
            let expected = expected.map_or("nothing more".into(), |s| format!("{:?}", s.text));
            let mistake =
                format!("the transcript expected {expected}, and the driver sent {text:?}");
            self.first_mistake.get_or_insert_with(|| mistake.clone());
            return Err(io::Error::other(mistake));
        }
        if self.mishap == Some(Mishap::Disconnect) {
            self.mishap = None;
            self.connection += 1;
        }
        Ok(())
    }

    fn problem(&self) -> Option<String> {
        let left: Vec<_> = self.steps.iter().map(|step| &step.text).collect();
        let leftovers = || format!("the transcript expected {left:?}, which the driver never sent");
        (self.first_mistake.clone()).or_else(|| (!left.is_empty()).then(leftovers))
    }
}

impl Port for Transcript {
    fn open(&self, _: &LineConfig) -> io::Result<Arc<dyn Connection>> {
        let mut script = self.0.script.lock();
        script.connection += 1;
        script.replies.clear();
        Ok(Arc::new(Performance {
            stage: self.0.clone(),
            connection: script.connection,
        }))
    }

    fn is_simulated(&self) -> bool {
        true
    }
}

struct Performance {
    stage: Arc<Stage>,
    connection: u64,
}

impl Performance {
    fn check_open(&self, script: &Script) -> io::Result<()> {
        match script.connection == self.connection {
            true => Ok(()),
            false => Err(io::ErrorKind::ConnectionReset.into()),
        }
    }
}

impl Connection for Performance {
    fn send(&self, text: &str) -> io::Result<()> {
        let mut script = self.stage.script.lock();
        self.check_open(&script)?;
        self.stage.changed.notify_all();
        script.hear(text)
    }

    /// Outside a hang, a reply is ready at once or never.
    fn receive(&self, timeout: Duration) -> io::Result<String> {
        let deadline = Instant::now() + timeout;
        let mut script = self.stage.script.lock();
        while script.mishap == Some(Mishap::Hang) {
            if self
                .stage
                .changed
                .wait_until(&mut script, deadline)
                .timed_out()
            {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        self.check_open(&script)?;
        let is_lost = script.mishap.take() == Some(Mishap::LoseReply);
        let reply = script.replies.pop_front().filter(|_| !is_lost);
        reply.ok_or_else(|| io::ErrorKind::TimedOut.into())
    }
}
