//! A device whose one action is whatever a test says, over a link that counts exposures.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mhp::client::{ArtifactLimits, Builder};
use mhp::driver::{ActionKey, ActionSpec, Bindings, Observation, Rules};
use mhp::link::Sdk;
use mhp::request::Cleared;
use mhp::{ArtifactRef, Control, Device, Driver, Error, Fault, Job, Schema, Vendor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A spectrum.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Trace {
    #[schema(max_len = 100_000)]
    pub counts: Vec<u32>,
}

pub fn trace(len: u32) -> Trace {
    let counts = (0..len).collect();
    Trace { counts }
}

#[derive(Clone, Default)]
pub struct Sensor(Arc<AtomicUsize>);

impl Sensor {
    pub fn exposures(&self) -> usize {
        self.0.load(SeqCst)
    }
}

impl Sdk for Sensor {
    type Config = ();

    fn open((): &()) -> Result<Self, Fault> {
        Ok(Self::default())
    }
}

pub type Link = Control<Vendor<Sensor>>;
type Handler<O> = dyn Fn(Link, &Job) -> Result<O, Fault> + Send + Sync;

pub fn expose(link: Link) -> Result<Link, Fault> {
    Ok(link.effect(|it| Ok(it.0.fetch_add(1, SeqCst))).run()?.0)
}

pub struct Camera<O>(Arc<Handler<O>>);

impl<O: Schema + Serialize + DeserializeOwned + 'static> Camera<O> {
    pub const TAKE: ActionKey<Self, (), O, Rules<Cleared, false, false, true>> =
        ActionKey::new("take");

    pub fn builder(
        take: impl Fn(Link, &Job) -> Result<O, Fault> + Send + Sync + 'static,
    ) -> (Builder<Self>, Sensor) {
        let sensor = Sensor::default();
        let opened = sensor.clone();
        let builder = Device::builder(Self(Arc::new(take))).simulated();
        (builder.link(move || Ok(opened.clone())), sensor)
    }

    pub fn take(device: &Device<Self>) -> Result<O, Error> {
        let taken = device.control()?.invoke(Self::TAKE, ()).run();
        taken.map(|it| it.1).map_err(|it| it.error().clone())
    }
}

impl<O: Schema + Serialize + 'static> Driver for Camera<O> {
    type Link = Vendor<Sensor>;

    fn bindings(&self) -> Bindings<Self> {
        let mut camera = Bindings::new("camera");
        let mut take = ActionSpec::new("take", <()>::shape(), O::shape());
        take.cancellable = true;
        camera.action(take, |it: &Self, link, job, ()| it.0(link, job));
        let is_idle = Observation::<Self>::by(|_, link| link.observe(|_| Ok(true)));
        camera.estop(|_, _| Ok(()), is_idle);
        camera
    }
}

pub type Spectrometer = Camera<ArtifactRef<Trace>>;

/// Asks for `room` bytes, exposes once and publishes a trace of `len` counts.
pub fn spectrometer(
    room: usize,
    len: u32,
    limits: ArtifactLimits,
) -> (Device<Spectrometer>, Sensor) {
    let (builder, sensor) = Camera::builder(move |link, job| {
        let room = job.room_for_json(room)?;
        expose(link)?;
        room.with("lamp", "deuterium").publish(&trace(len))
    });
    (builder.artifacts(limits).start().unwrap(), sensor)
}
