//! Starting a device in this process.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Device;
use super::local::Local;
use crate::driver::{Driver, Mount};
use crate::link::Link;
use crate::package::{self, Bound, Findings, Package};
use crate::runtime::{ArtifactLimits, Options, Runtime};

/// A driver, and what it is to be started with. [`Device::builder`] makes one.
///
/// [`client`](crate::client) has an example.
#[must_use = "nothing runs until `start`"]
pub struct Builder<D: Driver> {
    driver: D,
    pub(crate) transport: Option<<D::Link as Link>::Transport>,
    address: Option<String>,
    package: Option<Result<Package, Findings>>,
    overlay: Option<PathBuf>,
    pub(crate) options: Options,
}

opaque_debug!(Builder<D: Driver>);

impl<D: Driver> Device<D> {
    /// Prepares to run `driver` in this process.
    pub fn builder(driver: D) -> Builder<D> {
        Builder {
            driver,
            transport: None,
            address: None,
            package: None,
            overlay: None,
            options: Options::default(),
        }
    }
}

impl<D: Driver> Builder<D> {
    /// Puts a simulator, a transcript or a port of your own under the driver.
    pub fn link(mut self, transport: impl Into<<D::Link as Link>::Transport>) -> Self {
        self.transport = Some(transport.into());
        self
    }

    /// Says where the instrument is, such as `tcp://192.168.0.7:5025` or `serial:/dev/ttyUSB0`.
    pub fn address(mut self, address: impl Into<String>) -> Self {
        self.address = Some(address.into());
        self
    }

    /// Lays a package's rules over the driver's. They can only tighten them.
    pub fn package(mut self, package: Package) -> Self {
        self.package = Some(Ok(package));
        self
    }

    /// [`package`](Self::package), from a folder. A mistake in it fails the start.
    pub fn package_at(mut self, folder: impl AsRef<Path>) -> Self {
        self.package = Some(Package::open(folder));
        self
    }

    /// Lays the operator's overlay file over both.
    pub fn overlay(mut self, file: impl Into<PathBuf>) -> Self {
        self.overlay = Some(file.into());
        self
    }

    /// Keeps the restart marker in this folder. A real device's default is under `$MHP_HOME`, and
    /// a simulated one keeps none.
    pub fn state(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.state = Some(folder.into());
        self
    }

    /// Says that no real instrument is behind the driver, where its link cannot tell.
    pub fn simulated(mut self) -> Self {
        self.options.simulated = true;
        self
    }

    /// Lets an approval wait this long to be used, in place of five minutes.
    pub fn approvals_expire_after(mut self, time: Duration) -> Self {
        self.options.approval_ttl = time;
        self
    }

    /// Bounds its artifact store. A limit past its maximum fails the start.
    pub fn artifacts(mut self, limits: ArtifactLimits) -> Self {
        self.options.artifacts = limits;
        self
    }

    /// Starts the device. Its link opens on first use.
    ///
    /// # Errors
    /// Every way in which the driver, the package and the overlay disagree, or why the device's
    /// state cannot be kept.
    pub fn start(mut self) -> Result<Device<D>, Findings> {
        let (transport, address) = (self.transport.take(), self.address.take());
        let options = self.options.clone();
        let (mount, bound) = self.bind()?;
        let mut config = bound.link_config(D::Link::BLOCKS);
        config.extend(address.map(|address| ("address".to_owned(), address.into())));
        let runtime = (mount.connect(config, transport))
            .and_then(|instrument| Runtime::start(bound, instrument, options))
            .map_err(Findings::single)?;
        Ok(Device::over(Local::new(runtime)))
    }

    /// The effective rules as a `descriptor.yaml`. Nothing is started.
    ///
    /// # Errors
    /// Every way in which the driver, the package and the overlay disagree.
    pub fn descriptor_yaml(self) -> Result<String, Findings> {
        Ok(self.bind()?.1.descriptor_yaml())
    }

    fn bind(self) -> Result<(Mount<D>, Bound), Findings> {
        let mount = Mount::new(self.driver).map_err(Findings::single)?;
        let declared = mount.descriptor().clone();
        let bound = package::bind(declared, self.package.transpose()?, self.overlay.as_deref())?;
        Ok((mount, bound))
    }
}
