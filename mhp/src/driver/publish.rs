//! A handler's side of an artifact: room before any effect, then the bytes.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Job;
use crate::codec::json;
use crate::codec::png::Png;
use crate::link::Fault;
use crate::record::{Artifact, ArtifactRef, ImageRef};
use crate::shape::Schema;

/// Room in the device's store for one artifact, which `R` will stand for.
///
/// What is published into it can be read only once the job has ended as done.
///
/// ```
/// # use mhp::{Action, ArtifactRef, Control, Device, Fault, Job, link::NoLink};
/// #[derive(Device, Default)]
/// #[device(class = "logger")]
/// struct Logger {
///     #[action(run = Self::dump)]
///     dump: Action<(), ArtifactRef<Vec<u8>>>,
/// }
///
/// impl Logger {
///     fn dump(&self, _: Control<NoLink>, job: &Job) -> Result<ArtifactRef<Vec<u8>>, Fault> {
///         job.room_for_json(1024)?.with("probe", "A").publish(&vec![20, 21, 23])
///     }
/// }
///
/// let logger = Device::builder(Logger::default()).simulated().start()?;
/// let (_, trace) = logger.control()?.invoke(Logger::DUMP, ()).run()?;
/// assert_eq!(logger.fetch(&trace)?, [20, 21, 23]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is stored until `publish`"]
pub struct Room<'job, R> {
    job: &'job Job,
    number: u64,
    max_bytes: usize,
    max_pixels: u64,
    metadata: Map<String, Value>,
    reference: PhantomData<fn() -> R>,
}

impl Job {
    /// Holds room for a `T` of up to `max_bytes` as JSON, until the job ends.
    ///
    /// # Errors
    /// If the store has no such room, or the job has already had an effect. Asking first is what
    /// keeps a full store from wasting a measurement.
    pub fn room_for_json<T>(&self, max_bytes: usize) -> Result<Room<'_, ArtifactRef<T>>, Fault> {
        self.room(max_bytes, 0)
    }

    /// Holds room for a PNG. It fails as [`room_for_json`](Self::room_for_json) does.
    pub fn room_for_png(
        &self,
        max_bytes: usize,
        max_pixels: u64,
    ) -> Result<Room<'_, ImageRef>, Fault> {
        self.room(max_bytes, max_pixels)
    }

    fn room<R>(&self, max_bytes: usize, max_pixels: u64) -> Result<Room<'_, R>, Fault> {
        Ok(Room {
            number: self.host.preflight(self.run, max_bytes)?,
            job: self,
            max_bytes,
            max_pixels,
            metadata: Map::new(),
            reference: PhantomData,
        })
    }
}

impl<R> Room<'_, R> {
    /// Adds a key to the descriptor's `metadata`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    fn check_size(&self, bytes: &[u8]) -> Result<(), Fault> {
        let (size, most) = (bytes.len(), self.max_bytes);
        if size > most {
            return Err(Fault::new(format_args!(
                "the artifact is {size} bytes, and the driver asked for room for {most}"
            )));
        }
        Ok(())
    }

    fn stage(self, media_type: &str, bytes: Vec<u8>) -> Result<Artifact, Fault> {
        self.check_size(&bytes)?;
        (self.job.host).stage(self.job.run, self.number, media_type, bytes, self.metadata)
    }
}

impl<T: Schema + Serialize> Room<'_, ArtifactRef<T>> {
    /// Stores all of `content`, and gives the reference to put in the result.
    ///
    /// # Errors
    /// If it breaks its shape or does not fit, or the job was cancelled or stopped.
    pub fn publish(self, content: &T) -> Result<ArtifactRef<T>, Fault> {
        let content = json::to_value(content)?;
        (T::shape().check("artifact", &content))
            .map_err(|why| Fault::new(format_args!("the driver broke its own shape: {why}")))?;
        let mut text = Vec::new();
        json::write(&mut text, &content)?;
        self.publish_checked(text)
    }

    pub(crate) fn publish_checked(self, text: Vec<u8>) -> Result<ArtifactRef<T>, Fault> {
        self.stage(Artifact::JSON, text).map(ArtifactRef::new)
    }
}

impl Room<'_, ImageRef> {
    /// Decodes all of `png`, stores it byte for byte, and gives the reference to put in the result.
    ///
    /// # Errors
    /// If it is no whole PNG or does not fit, or the job was cancelled or stopped.
    pub fn publish(self, png: impl Into<Vec<u8>>) -> Result<ImageRef, Fault> {
        let bytes = png.into();
        self.check_size(&bytes)?;
        let png = Png::decode(bytes, self.max_pixels).map_err(Fault::new)?;
        self.publish_checked(png)
    }

    pub(crate) fn publish_checked(self, png: Png) -> Result<ImageRef, Fault> {
        let artifact = self.stage(Artifact::PNG, png.bytes)?;
        Ok(ImageRef::new(artifact, png.width, png.height))
    }
}

impl<R> fmt::Debug for Room<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Room").field(&self.max_bytes).finish()
    }
}
