//! Writes the handshake of an instrument whose block has an `enq`.

use super::block::Block;

/// The generated dialect's name, and the link that speaks it.
pub(super) const NAME: &str = "Enquiry";
pub(super) const LINK: &str = "Line<Enquiry>";
pub(super) const IMPORTS: &str = "use mhp::link::{Dialect, LineConfig, Wire};\n";

/// None if the instrument has no such handshake.
pub(super) fn source(block: Block<'_>) -> Option<String> {
    let enq = block.enq()?;
    Some(format!(
        r#"const ENQ: &str = {enq:?};

/// The instrument acknowledges each frame, and gives its data only when it is asked to with ENQ.
struct {NAME};

impl Dialect for {NAME} {{
    fn configure(config: &mut LineConfig) {{
        config.ack.get_or_insert_with(|| "\x06".into());
        config.nak.get_or_insert_with(|| "\x15".into());
        config.bare = Some(ENQ.into());
    }}

    fn query(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {{
        Self::command(wire, text)?;
        wire.send(ENQ)?;
        // The frame was taken, so a NAK now does not mean that nothing happened.
        wire.receive().map_err(Fault::new)
    }}
}}

"#
    ))
}
