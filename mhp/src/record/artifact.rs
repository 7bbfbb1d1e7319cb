//! Results that are too large to travel inline, and the references that stand for them.

use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codec::canonical;
use crate::shape::{Field, Json, Kind, Schema, Shape};

/// Describes stored bytes. It never changes once its job has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// What `resources/read` takes as its `path`.
    pub uri: String,
    /// `application/json` or `image/png`.
    pub media_type: String,
    /// How long it is.
    pub size_bytes: usize,
    /// `sha256:<hex>` of its bytes.
    pub digest: String,
    /// When it can no longer be read, in Unix seconds.
    pub expires_at: f64,
    /// What the driver says of its origin.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

/// A `T` that is stored as JSON. [`Device::fetch`](crate::Device::fetch) reads it.
///
/// [`Room`](crate::driver::Room) has an example.
#[derive(Serialize, Deserialize)]
pub struct ArtifactRef<T> {
    artifact_ref: Artifact,
    #[serde(skip)]
    content: PhantomData<fn() -> T>,
}

/// A stored PNG. [`Device::fetch_image`](crate::Device::fetch_image) reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageRef {
    image_ref: Artifact,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    media_type: String,
}

impl Artifact {
    pub(crate) const SCHEME: &str = "mhp+artifact://";
    pub(crate) const JSON: &str = "application/json";
    pub(crate) const PNG: &str = "image/png";

    pub(crate) fn digest_of(bytes: &[u8]) -> String {
        format!("sha256:{}", canonical::sha256_hex(bytes))
    }

    fn shape(notes: &str) -> Shape {
        let metadata = Field {
            required: false,
            ..Field::new("metadata", Json::shape())
        };
        let fields = vec![
            Field::new("uri", String::shape()),
            Field::new("media_type", String::shape()),
            Field::new("size_bytes", u32::shape()),
            Field::new("digest", String::shape()),
            Field::new("expires_at", f64::shape()),
            metadata,
        ];
        let how = "Pass `uri` as the `path` of resources/read before `expires_at`.";
        Shape::new(Kind::Object(fields)).notes(format!("{notes} {how}"))
    }
}

impl<T> ArtifactRef<T> {
    pub(crate) fn new(artifact_ref: Artifact) -> Self {
        Self {
            artifact_ref,
            content: PhantomData,
        }
    }

    /// Its descriptor.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact_ref
    }
}

impl ImageRef {
    pub(crate) fn new(image_ref: Artifact, width: u32, height: u32) -> Self {
        Self {
            media_type: image_ref.media_type.clone(),
            image_ref,
            width,
            height,
        }
    }

    /// Its descriptor.
    pub fn artifact(&self) -> &Artifact {
        &self.image_ref
    }
}

impl<T: Schema> Schema for ArtifactRef<T> {
    fn shape() -> Shape {
        let notes = T::shape().notes.unwrap_or_else(|| "Stored JSON.".into());
        let reference = Field::new("artifact_ref", Artifact::shape(&notes));
        Shape::new(Kind::Object(vec![reference]))
    }
}

impl Schema for ImageRef {
    fn shape() -> Shape {
        Shape::new(Kind::Object(vec![
            Field::new("image_ref", Artifact::shape("A stored PNG.")),
            Field::new("width", u32::shape()),
            Field::new("height", u32::shape()),
            Field::new("media_type", String::shape().one_of([Artifact::PNG])),
        ]))
    }
}

impl<T> Clone for ArtifactRef<T> {
    fn clone(&self) -> Self {
        Self::new(self.artifact_ref.clone())
    }
}

impl<T> PartialEq for ArtifactRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.artifact_ref == other.artifact_ref
    }
}

impl<T> fmt::Debug for ArtifactRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ArtifactRef").field(self.artifact()).finish()
    }
}
