//! The packages that are built into this crate.

use std::path::Path;
use std::{fs, io};

use mhp::Package;

/// The files of a built-in package.
#[derive(Clone, Copy, Debug)]
pub struct PackageFiles(pub(crate) &'static [(&'static str, &'static str)]);

impl PackageFiles {
    /// The package, served from memory. A device cannot save methods into it.
    pub fn embedded(self) -> Package {
        Package::embedded(self.0).expect("the built-in packages are valid")
    }

    /// The package, served from `folder`, where a device can save methods. Files that are already
    /// there are kept as they are.
    pub fn unpack(self, folder: impl AsRef<Path>) -> io::Result<Package> {
        let folder = folder.as_ref();
        for (name, text) in self.0 {
            let path = folder.join(name);
            if !path.exists() {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                fs::write(path, text)?;
            }
        }
        Package::open(folder).map_err(io::Error::other)
    }
}

/// The card, the descriptor and any more files in one folder of `packages/`.
macro_rules! built_in {
    ($folder:literal $(, $more:literal)*) => {
        $crate::files::built_in!($folder: "DEVICE.md", "descriptor.yaml" $(, $more)*)
    };
    ($folder:literal: $($file:literal),+) => {
        $crate::PackageFiles(&[$((
            $file,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/packages/", $folder, "/", $file)),
        )),+])
    };
}

pub(crate) use built_in;
