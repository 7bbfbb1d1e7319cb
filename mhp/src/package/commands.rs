//! Holds the command tables of a descriptor's link blocks to the driver's own templates.
//!
//! The tables are never sent. One that disagrees would make its author believe otherwise.

use super::reader::Reader;
use crate::codec::yaml::Node;
use crate::driver::Descriptor;

const BLOCKS: [&str; 3] = ["serial", "scpi", "tcp"];

impl Reader<'_> {
    pub fn commands(&mut self, root: &Node, device: &mut Descriptor) {
        for block in BLOCKS.into_iter().filter_map(|name| root.get(name)) {
            let table = |key| block.get(key).map(Node::entries).unwrap_or_default();
            for (name, node) in table("read") {
                if let Some(signal) =
                    self.bound(node, "signal", name, &mut device.signals, |it| &it.name)
                {
                    self.same_commands(node, signal.query.as_slice());
                }
            }
            for (name, node) in table("write") {
                if let Some(setting) =
                    self.bound(node, "setting", name, &mut device.settings, |it| &it.name)
                {
                    self.same_commands(node, &setting.commands);
                }
            }
            for (name, node) in table("actions") {
                if let Some(action) =
                    self.bound(node, "action", name, &mut device.actions, |it| &it.name)
                {
                    self.same_commands(node, &action.commands);
                }
            }
            if let Some(node) = block.get("estop") {
                self.same_commands(node, &device.safety.commands);
            }
        }
    }

    /// A handler has no templates to compare with.
    fn same_commands(&mut self, node: &Node, templates: &[String]) {
        let given = std::iter::once(node)
            .chain(node.items())
            .filter_map(Node::text);
        let known = templates.iter().map(|template| without_formats(template));
        if !templates.is_empty() && !given.map(|command| without_formats(&command)).eq(known) {
            let cause = format!("the driver sends {templates:?}, and a package cannot change that");
            self.error(node, cause, "write the same commands, or change the driver");
        }
    }
}

/// `{value}`, `{value:.2f}` and `{:.2}` all become `{}`.
fn without_formats(template: &str) -> String {
    let mut plain = String::new();
    let mut rest = template.trim();
    while let Some((before, after)) = rest.split_once('{')
        && let Some((placeholder, after)) = after.split_once('}')
    {
        let name = placeholder
            .split(':')
            .next()
            .filter(|name| *name != "value");
        plain.extend([before, "{", name.unwrap_or_default(), "}"]);
        rest = after;
    }
    plain + rest
}
