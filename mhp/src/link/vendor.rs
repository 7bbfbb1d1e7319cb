//! A link round a vendor's library.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::effect::Carried;
use super::{Effect, Fault, Link, Permit, Reader, Setup, Stopper};
use crate::request::{Control, Gives, Target, Unissued};
use crate::sync::atomic::{AtomicBool, Ordering::Relaxed};
use crate::sync::{Mutex, MutexGuard};

/// A vendor's library, or a protocol crate, as a [`Vendor`] link opens it.
///
/// [`Vendor`] has an example.
#[diagnostic::on_unimplemented(
    message = "a `Vendor` link cannot open `{Self}`",
    note = "implement `mhp::link::Sdk` for it, or for a struct of yours that holds it"
)]
pub trait Sdk: Send + Sized + 'static {
    /// Read from the descriptor's block, then `config.json`. `--link` sets its `address`.
    type Config: DeserializeOwned + Send + Sync + 'static;

    /// The blocks of `descriptor.yaml` that may hold the config.
    const BLOCKS: &[&str] = &["link"];

    /// The stop opens a handle of its own, so that it works while a call is blocked. Say `false`
    /// if the instrument allows only one: the stop then waits for the call that is under way.
    const SECOND_HANDLE: bool = true;

    /// Connects, without causing any effect.
    fn open(config: &Self::Config) -> Result<Self, Fault>;
}

/// Opens an [`Sdk`] in place of [`Sdk::open`], for tests and simulators. Made from a closure.
pub struct Opener<S>(Box<dyn Fn() -> Result<S, Fault> + Send + Sync>);

opaque_debug!(Opener<S>);

impl<S, F: Fn() -> Result<S, Fault> + Send + Sync + 'static> From<F> for Opener<S> {
    fn from(open: F) -> Self {
        Self(Box::new(open))
    }
}

/// A link round library `S`: `observe` reads through it and `effect` acts through it.
///
/// An effect that fails with anything but [`Fault::rejected`] has an unknown outcome, and may still
/// land, so the reset that follows takes a person's word.
///
/// ```
/// use mhp::link::Sdk;
/// use mhp::{Control, Device, Fault, Reader, Setting, Signal, Vendor};
/// # struct Motor(i32);
/// # impl Motor {
/// #     fn connect(_: &str) -> std::io::Result<Self> { Ok(Self(0)) }
/// #     fn position(&self) -> std::io::Result<i32> { Ok(self.0) }
/// #     fn go_to(&mut self, place: i32) -> std::io::Result<()> { Ok(self.0 = place) }
/// # }
///
/// #[derive(serde::Deserialize)]
/// struct Config {
///     address: String,
/// }
///
/// impl Sdk for Motor {
///     type Config = Config;
///
///     fn open(config: &Config) -> Result<Self, Fault> {
///         Ok(Motor::connect(&config.address)?)
///     }
/// }
///
/// #[derive(Device, Default)]
/// #[device(class = "stage", link = Vendor<Motor>)]
/// struct Stage {
///     #[signal(read = Self::position)]
///     position: Signal<i32>,
///     #[setting(min = 0, max = 500, write = Self::go_to)]
///     target: Setting<i32>,
/// }
///
/// impl Stage {
///     fn position(&self, link: &Reader<Vendor<Motor>>) -> Result<i32, Fault> {
///         link.observe(|motor| Ok(motor.position()?))
///     }
///
///     fn go_to(&self, link: Control<Vendor<Motor>>, place: i32) -> Result<(), Fault> {
///         link.effect(|motor| Ok(motor.go_to(place)?)).run()?;
///         Ok(())
///     }
/// }
///
/// let stage = Device::builder(Stage::default()).address("usb0").simulated().start()?;
/// stage.control()?.write(Stage::TARGET, 40).run()?;
/// assert_eq!(stage.read(Stage::POSITION)?, 40);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Vendor<S> {
    opener: Opener<S>,
    ordinary: Mutex<Option<S>>,
    protective: Mutex<Option<S>>,
    connected: AtomicBool,
}

opaque_debug!(Vendor<S>);

impl<S: Sdk> Vendor<S> {
    fn call<T>(
        &self,
        permit: &mut Permit<'_>,
        call: impl FnOnce(&mut S) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut slot = if permit.protective && S::SECOND_HANDLE {
            self.protective.lock()
        } else {
            self.ordinary.lock()
        };
        let sdk = match &mut *slot {
            Some(sdk) => sdk,
            closed => closed.insert((self.opener.0)()?),
        };
        permit.admit()?;
        let result = Fault::catching(|| call(sdk));
        if let Some(fault) = result.as_ref().err().filter(|fault| !fault.is_rejection()) {
            // A late reply must not answer the next call.
            *slot = None;
            if permit.is_effect() {
                permit.cast_doubt(format!(
                    "an effect was never answered, and may yet land: {fault}"
                ));
            }
        }
        self.connected.store(slot.is_some(), Relaxed);
        MutexGuard::unlock_fair(slot);
        result
    }
}

impl<S: Sdk> Target for Vendor<S> {
    type Right = Reader<Self>;
}

impl<S: Sdk> Link for Vendor<S> {
    type Transport = Opener<S>;
    const BLOCKS: &[&str] = S::BLOCKS;

    fn build(setup: Setup, opener: Option<Opener<S>>) -> Result<Self, String> {
        let configured = || {
            setup
                .parse()
                .map(|config| (move || S::open(&config)).into())
        };
        Ok(Self {
            opener: opener.map_or_else(configured, Ok)?,
            ordinary: Mutex::new(None),
            protective: Mutex::new(None),
            connected: AtomicBool::new(false),
        })
    }

    fn is_connected(&self) -> bool {
        self.connected.load(Relaxed)
    }

    fn reach(vendor: &Reader<Self>) -> Result<(), Fault> {
        vendor.observe(|_| Ok(()))
    }
}

impl<S: Sdk> Reader<Vendor<S>> {
    /// Makes a call that is trusted to have no effect.
    pub fn observe<T>(&self, call: impl FnOnce(&mut S) -> Result<T, Fault>) -> Result<T, Fault> {
        self.read(|vendor, permit| vendor.call(permit, call))
    }
}

impl<S: Sdk> Stopper<Vendor<S>> {
    /// Makes a call that stops the instrument. It must be safe to repeat.
    pub fn effect<T>(&self, call: impl FnOnce(&mut S) -> Result<T, Fault>) -> Result<T, Fault> {
        self.link.call(&mut self.permit(), call)
    }
}

impl<S: Sdk> Control<Vendor<S>> {
    /// Prepares a call that has an effect.
    pub fn effect<T, F>(
        self, // Go on with the `Control` that `run` gives back.
        call: F,
    ) -> Unissued<Self, Effect<Call<F, T>>>
    where
        F: FnOnce(&mut S) -> Result<T, Fault>,
    {
        Unissued::new(self, Effect(Call(Some(call), PhantomData)))
    }
}

/// A vendor call that has not been made.
pub struct Call<F, T>(Option<F>, PhantomData<fn() -> T>);

opaque_debug!(Call<F, T>);

impl<S: Sdk, T, F: FnOnce(&mut S) -> Result<T, Fault>> Carried<Vendor<S>> for Call<F, T> {
    type Yields = Gives<T>;

    fn carry(&mut self, vendor: &Vendor<S>, permit: &mut Permit<'_>) -> Result<T, Fault> {
        vendor.call(permit, |sdk| {
            self.0
                .take()
                .expect("a call that was admitted is never given back")(sdk)
        })
    }
}
