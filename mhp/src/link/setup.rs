//! What a link is configured from.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The layers of a link's configuration, merged: the driver's, the package's, then `--link`.
#[derive(Debug)]
pub struct Setup(pub(crate) Map<String, Value>);

impl Setup {
    pub(crate) fn parse<C: DeserializeOwned>(&self) -> Result<C, String> {
        // `()` asks for nothing, and serde reads it only from null.
        if size_of::<C>() == 0
            && let Ok(nothing) = C::deserialize(&Value::Null)
        {
            return Ok(nothing);
        }
        C::deserialize(&self.0).map_err(|error| {
            format!(
                "the link's configuration: {error}; check `--link`, `config.json` and the \
                descriptor's block for the link"
            )
        })
    }
}
