//! The fixture as a device: its contract, its package and its test overlay.

use std::path::Path;
use std::{fs, io};

use mhp::Device;
use mhp::client::Builder;
use mhp::controlled::{Bridge, McpClientDriver};

use crate::PackageFiles;

/// The controlled Rigol fixture, and the keys of its actions. Passing it admits no real scope.
#[derive(Debug)]
pub enum Rigol {}

impl Rigol {
    /// Its own package, with the source's facts and licence.
    pub const PACKAGE: PackageFiles =
        crate::files::built_in!("rigol", "SOURCE.md", "scripts/capture.rhai");

    /// An overlay that sets every operator-required limit to ±1,000,000: a test range, and no
    /// limit of any hardware.
    pub const TEST_OVERLAY: &str = include_str!("../../packages/rigol/test-overlay.yaml");

    /// The driver with its package, over `peer`. It has no overlay yet.
    pub fn over(peer: impl Into<Bridge>) -> Builder<McpClientDriver> {
        let contract = Self::declaration().compile();
        let driver = McpClientDriver::new(contract.expect("the built-in declaration is valid"));
        Device::builder(driver)
            .package(Self::PACKAGE.embedded())
            .link(peer)
    }

    /// Writes the [test overlay](Self::TEST_OVERLAY) into `folder`, and gives its path.
    pub fn write_test_overlay(folder: impl AsRef<Path>) -> io::Result<std::path::PathBuf> {
        let path = folder.as_ref().join("test-overlay.yaml");
        fs::write(&path, Self::TEST_OVERLAY).map(|()| path)
    }

    /// The driver with its package and test overlay, over an owned child. Keep the child's private
    /// directory while the device runs, and call [`enter_child`](super::enter_child) first.
    #[cfg(unix)]
    pub fn owned() -> io::Result<(Builder<McpClientDriver>, tempfile::TempDir)> {
        use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
        use std::os::unix::fs::PermissionsExt;

        let private = fs::Permissions::from_mode(0o700);
        let directory = tempfile::Builder::new().permissions(private).tempdir()?;
        let child = OwnedStdioTransport::new(&directory, StdioBudget::default());
        let builder = Self::over(child.map_err(io::Error::other)?);
        Ok((
            builder.overlay(Self::write_test_overlay(&directory)?),
            directory,
        ))
    }
}
