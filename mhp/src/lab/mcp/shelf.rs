//! Results as a model gets them: a little JSON, with images as images and bulk as resources.

use std::collections::VecDeque;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{ContentBlock, Resource, ResourceContents};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::{Device, Untyped};
use crate::record::{Artifact, Error, ErrorKind};
use crate::sync::Mutex;

/// More text than this goes on the shelf. A package's file, at 64,000 characters, still fits.
const MOST_TEXT_BYTES: usize = 96 << 10;
const EXCERPT_BYTES: usize = 2 << 10;
const MOST_IMAGE_BYTES: usize = 3 << 20;
/// For each result.
const MOST_ATTACHMENTS: usize = 8;
const MOST_ITEMS: usize = 256;
const MOST_KEPT_BYTES: usize = 32 << 20;

/// The latest resources that results have named, oldest first.
#[derive(Default)]
pub(super) struct Shelf(Mutex<Items>);

#[derive(Default)]
struct Items {
    items: VecDeque<(Resource, Content)>,
    texts: u64,
}

#[derive(Clone)]
enum Content {
    /// It stays on its device until it is read.
    Artifact(Device<Untyped>, Artifact),
    Text(Arc<str>),
}

impl Shelf {
    pub(super) fn present(&self, result: &impl Serialize) -> Vec<ContentBlock> {
        // A result holds only JSON values and records of them, so this cannot fail.
        let text = serde_json::to_string(result).unwrap_or_default();
        self.present_text(text, Artifact::JSON)
    }

    /// The text, or its beginning and a link to the whole.
    pub(super) fn present_text(&self, text: String, media_type: &str) -> Vec<ContentBlock> {
        if text.len() <= MOST_TEXT_BYTES {
            return vec![ContentBlock::text(text)];
        }
        let excerpt = json!({
            "note": "too long to show; ask for less, or have the user open the linked resource",
            "begins": text[..text.floor_char_boundary(EXCERPT_BYTES)],
        });
        let link = ContentBlock::resource_link(self.keep_text(text, media_type));
        vec![ContentBlock::text(excerpt.to_string()), link]
    }

    pub(super) fn keep_text(&self, text: String, media_type: &str) -> Resource {
        let uri = {
            let mut shelf = self.0.lock();
            shelf.texts += 1;
            format!("mhp+result://{}", shelf.texts)
        };
        self.keep(&uri, media_type, text.len(), Content::Text(text.into()))
    }

    /// An image or a link for each artifact that a result of `device` refers to.
    pub(super) fn attachments(
        &self,
        device: &Device<Untyped>,
        result: &Value,
    ) -> Vec<ContentBlock> {
        let attach = |artifact: Artifact| {
            let (uri, media, size) = (&artifact.uri, &artifact.media_type, artifact.size_bytes);
            let content = Content::Artifact(device.clone(), artifact.clone());
            let link = ContentBlock::resource_link(self.keep(uri, media, size, content));
            // The job is done whether or not its picture comes, and the link can be tried later.
            (is_small_image(&artifact).then(|| device.fetch_bytes(&artifact).ok()))
                .flatten()
                .map_or(link, |bytes| image(&bytes))
        };
        let mut found = Vec::new();
        find_artifacts(result, &mut found);
        found.into_iter().map(attach).collect()
    }

    /// What a tool shows of a resource, if that is on the shelf.
    pub(super) fn show(&self, uri: &str) -> Option<Result<Vec<ContentBlock>, Error>> {
        let (resource, content) = self.find(uri)?;
        Some(match content {
            Content::Artifact(device, it) if is_small_image(&it) => {
                device.fetch_bytes(&it).map(|bytes| vec![image(&bytes)])
            }
            Content::Artifact(device, it) if it.size_bytes <= MOST_TEXT_BYTES => {
                let bytes = device.fetch_bytes(&it);
                bytes.map(|bytes| vec![ContentBlock::resource(contents(&it, bytes))])
            }
            _ => {
                let note = json!({"note": "too long to show; have the user open this resource"});
                let link = ContentBlock::resource_link(resource);
                Ok(vec![ContentBlock::text(note.to_string()), link])
            }
        })
    }

    pub(super) fn list(&self) -> Vec<Resource> {
        self.0.lock().items.iter().map(|it| it.0.clone()).collect()
    }

    pub(super) fn read(&self, uri: &str) -> Result<ResourceContents, Error> {
        match self.find(uri) {
            Some((_, Content::Artifact(device, it))) => Ok(contents(&it, device.fetch_bytes(&it)?)),
            Some((resource, Content::Text(text))) => {
                let media_type = resource.mime_type.unwrap_or_default();
                Ok(ResourceContents::text(&*text, uri).with_mime_type(media_type))
            }
            None => Err(Error::new(
                ErrorKind::UnknownName,
                "no recent result names this resource",
            )),
        }
    }

    fn find(&self, uri: &str) -> Option<(Resource, Content)> {
        let shelf = self.0.lock();
        shelf.items.iter().find(|it| it.0.uri == uri).cloned()
    }

    fn keep(&self, uri: &str, media_type: &str, size: usize, content: Content) -> Resource {
        let resource = Resource::new(uri, uri.rsplit('/').next().unwrap_or(uri));
        let resource = resource.with_mime_type(media_type).with_size(size as u64);
        let items = &mut self.0.lock().items;
        items.retain(|it| it.0.uri != uri);
        items.push_back((resource.clone(), content));
        let kept = |(_, content): &(_, Content)| match content {
            Content::Text(text) => text.len(),
            Content::Artifact(..) => 0,
        };
        while items.len() > MOST_ITEMS || items.iter().map(kept).sum::<usize>() > MOST_KEPT_BYTES {
            items.pop_front();
        }
        resource
    }
}

fn image(png: &[u8]) -> ContentBlock {
    ContentBlock::image(BASE64_STANDARD.encode(png), Artifact::PNG)
}

fn is_small_image(artifact: &Artifact) -> bool {
    artifact.media_type == Artifact::PNG && artifact.size_bytes <= MOST_IMAGE_BYTES
}

fn contents(artifact: &Artifact, bytes: Vec<u8>) -> ResourceContents {
    let contents = match String::from_utf8(bytes) {
        Ok(text) => ResourceContents::text(text, &artifact.uri),
        Err(binary) => {
            ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), &artifact.uri)
        }
    };
    contents.with_mime_type(&artifact.media_type)
}

fn find_artifacts(value: &Value, found: &mut Vec<Artifact>) {
    let reference = value.get("artifact_ref").or_else(|| value.get("image_ref"));
    match (
        reference.and_then(|it| Artifact::deserialize(it).ok()),
        value,
    ) {
        _ if found.len() == MOST_ATTACHMENTS => {}
        (Some(artifact), _) => found.push(artifact),
        (_, Value::Object(members)) => members.values().for_each(|it| find_artifacts(it, found)),
        (_, Value::Array(items)) => items.iter().for_each(|it| find_artifacts(it, found)),
        _ => {}
    }
}
