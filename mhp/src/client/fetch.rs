//! Reading the artifacts that a result refers to.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Device;
use crate::record::{Artifact, ArtifactRef, Error, ErrorKind, ImageRef};

impl<D> Device<D> {
    /// The whole of a stored result. It fails as [`fetch_bytes`](Self::fetch_bytes) does.
    pub fn fetch<T: DeserializeOwned>(&self, stored: &ArtifactRef<T>) -> Result<T, Error> {
        serde_json::from_slice(&self.fetch_bytes(stored.artifact())?).map_err(|error| {
            let name = std::any::type_name::<T>();
            let message = format!("the artifact is no `{name}`: {error}");
            Error::new(ErrorKind::Failed, message)
        })
    }

    /// A stored image as a PNG file. It fails as [`fetch_bytes`](Self::fetch_bytes) does.
    pub fn fetch_image(&self, stored: &ImageRef) -> Result<Vec<u8>, Error> {
        self.fetch_bytes(stored.artifact())
    }

    /// The bytes of any artifact.
    ///
    /// # Errors
    /// If it has expired or is another session's, or what arrives does not have its digest.
    pub fn fetch_bytes(&self, artifact: &Artifact) -> Result<Vec<u8>, Error> {
        #[derive(Deserialize)]
        struct Content {
            text: Option<String>,
            base64: Option<String>,
        }
        let path = json!({"path": artifact.uri});
        let content: Content = self.shared.query("resources/read", path)?;
        (content.text.map(String::into_bytes))
            .or_else(|| BASE64_STANDARD.decode(content.base64?).ok())
            .filter(|bytes| Artifact::digest_of(bytes) == artifact.digest)
            .ok_or_else(|| {
                let message = "the artifact that arrived does not have its descriptor's digest";
                Error::new(ErrorKind::Failed, message)
            })
    }
}
