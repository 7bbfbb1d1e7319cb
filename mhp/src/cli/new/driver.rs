//! Writes a driver's source from what its package declares.

use super::block::Block;
use super::simulator::Answers;
use super::source::{Scope, attributes, comment, doc, plain, texts, words};
use super::types::Types;
use super::{dialect, infer};
use crate::codec::yaml::Node;
use crate::driver::{Descriptor, SignalSpec, Source};
use crate::package::Package;
use crate::shape::{Kind, Schema, Shape};

/// The source of a driver crate, not yet formatted.
pub(super) struct Generated {
    pub main: String,
    pub tests: String,
    /// What its author must know, and what is left to do.
    pub notes: Vec<String>,
}

pub(super) struct Generator<'a> {
    pub block: Block<'a>,
    pub link: &'static str,
    pub types: Types,
    pub answers: Answers,
    pub fields: String,
    pub field_names: Scope,
    /// Each signal's wire name, with its field.
    pub signal_fields: Vec<(String, String)>,
    pub handlers: Scope,
    /// Some command holds text that the caller chooses.
    pub sends_free_text: bool,
    methods: Vec<String>,
    /// Comments above the struct.
    todos: String,
    notes: Vec<String>,
}

pub(super) fn generate(package: &Package) -> Result<Generated, String> {
    let (mut device, root) = package.declaration();
    let block = Block::find(root);
    make_concrete(&mut device, root, block);
    check_names(&device)?;
    let mut types = Types::default();
    let mut link = types.import(if block.is_scpi() { "Scpi" } else { "Line" });
    if block.enq().is_some() {
        link = dialect::LINK;
        types.import("Fault");
        for taken in [dialect::NAME, "Dialect", "LineConfig", "Wire"] {
            types.names.camel(taken, "");
        }
    }
    let name = types.names.camel(&device.class, "Driver");
    types.import("Device");
    let mut generator = Generator {
        block,
        link,
        types,
        answers: Answers::default(),
        fields: String::new(),
        field_names: Scope::default(),
        signal_fields: Vec::new(),
        handlers: Scope::without("bindings default new"),
        sends_free_text: false,
        methods: Vec::new(),
        todos: String::new(),
        notes: Vec::new(),
    };
    let class = words(&device.class).join("_");
    let class = if class.is_empty() {
        "device".into()
    } else {
        class
    };
    let mut keys = vec![
        format!("class = {class:?}"),
        format!("link = {}", generator.link),
    ];
    keys.extend(generator.sync(&device));
    device.signals.iter().for_each(|it| generator.signal(it));
    device.settings.iter().for_each(|it| generator.setting(it));
    device.actions.iter().for_each(|it| generator.action(it));
    keys.extend(generator.link_config());
    let stop = generator.stop(&device, root);
    let header = [attributes("device", &keys), attributes("device", &stop)].concat();
    Ok(Generated {
        main: generator.main(&device, &name, &header),
        tests: generator.answers.tests(block),
        notes: generator.notes,
    })
}

impl Generator<'_> {
    pub fn handler(&mut self, name: &str, arguments: &str, result: &str, body: &str) {
        self.types.import("Fault");
        let signature = format!("fn {name}(&self, {arguments}) -> Result<{result}, Fault>");
        self.methods.push(format!("{signature} {{\n{body}\n}}\n"));
    }

    /// A handler that is left to the author.
    pub fn stub(
        &mut self,
        (kind, name, why): (&str, &str, &str),
        handler: &str,
        arguments: &str,
        result: &str,
    ) {
        let note = format!("Write `{handler}`, for the {kind} `{name}`: {why}.");
        self.notes.push(plain(&note));
        let todo = comment("//", &format!("TODO: {why}."));
        self.handler(
            handler,
            arguments,
            result,
            &format!("{todo}Err(Fault::not_implemented())"),
        );
    }

    fn todo(&mut self, text: &str) {
        self.todos += &comment("//", &format!("TODO: {text}"));
        self.notes.push(plain(text));
    }

    fn sync(&mut self, device: &Descriptor) -> Option<String> {
        let block = self.block;
        let texts =
            (device.signals.iter()).filter(|it| matches!(it.shape.kind, Kind::String { .. }));
        let texts: Vec<_> = texts.map(|it| &*it.name).collect();
        let standing = (block.setting("sync")).or(block.is_scpi().then(|| "*IDN?".into()));
        let chosen = standing
            .is_none()
            .then(|| block.most_recognisable(&texts))
            .flatten();
        match standing.as_ref().or(chosen.as_ref()) {
            Some(query) => {
                let reply = block.setting("sync_reply").unwrap_or("SIMULATED".into());
                self.answers.query(query, &reply);
                self.notes.push(format!(
                    "`sync` is {query:?}. Its answer must never change, and no other query may give it."
                ));
            }
            None if block.name.is_empty() => self.todo(
                "The package has no `serial:` or `scpi:` block, so the link is a guess. For a \
                 vendor's library use `Vendor`, and for a person `Operator`.",
            ),
            None => self.todo(
                "Add `sync = \"...\"`, a query whose answer never changes, such as the instrument's \
                 name. The package has none, and a reading will not do. Until then a command is \
                 done once it is written, and a timeout reopens the line.",
            ),
        }
        if block.is_scpi() {
            let error_query = block.setting("error_query").unwrap_or("SYST:ERR?".into());
            self.answers.query(&error_query, "0,\"No error\"");
        }
        chosen.map(|query| format!("sync = {query:?}"))
    }

    fn link_config(&mut self) -> Option<String> {
        let (block, unknown) = (self.block, self.block.unknown_keys());
        if !unknown.is_empty() {
            self.todo(&format!(
                "Check each command before you connect: this driver ignores `{}` in the `{}:` \
                 block, so the instrument may expect more than these texts.",
                unknown.join("`, `"),
                block.name
            ));
        }
        if !block.name.is_empty() && !block.is_scpi() && block.ack().is_none() {
            let note = "If the instrument answers its commands, add `link_config(ack = \"...\")`.";
            self.notes.push(note.into());
        }
        if block.is_namur() && block.setting("bits").is_none() {
            let note = "NAMUR is usually sent with `bits: 7` and `parity: even`. The package gives neither; see the manual.";
            self.notes.push(note.into());
        }
        match (
            block.joins_commands() && block.setting("separators").is_none(),
            self.sends_free_text,
        ) {
            (true, false) => return Some(r#"link_config(separators = "")"#.into()),
            (true, true) => self.todo(
                "Split each command that holds a `;`. The link refuses to send one, since a \
                 caller's text could add a command that way.",
            ),
            (false, _) => {}
        }
        None
    }

    fn stop(&mut self, device: &Descriptor, root: &Node) -> Vec<String> {
        let is_denied = !device.safety.estop
            && root
                .get("safety")
                .is_some_and(|it| it.get("estop").is_some());
        let commands = self.block.stop();
        let estop = match (commands.is_empty(), device.safety.estop) {
            (false, _) if !is_denied => texts(&commands),
            (true, true) => {
                let handler = self.handlers.snake("stop", "all");
                let stopper = format!("_line: &{}<{}>", self.types.import("Stopper"), self.link);
                let why = "the package has no command for it";
                self.stub(("stop", "estop", why), &handler, &stopper, "()");
                format!("Self::{handler}")
            }
            _ => {
                self.notes
                    .push("The package declares no stop, so the driver has none.".into());
                return Vec::new();
            }
        };
        self.todo(
            "Nothing observes the stop, so it answers `stopped: false` and a reset takes a person's \
             word. If a query can show it, say `stopped = (query = \"...\", reply = \"...\")`.",
        );
        vec![format!("estop = {estop}"), "stopped = unobservable".into()]
    }

    fn main(&self, device: &Descriptor, name: &str, header: &str) -> String {
        let instrument: Vec<_> = [&device.make, &device.model]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        let instrument = match instrument.is_empty() {
            true => device.class.replace('_', " "),
            false => instrument.join(" "),
        };
        let summary = comment("//!", &format!("A driver for the {instrument}."));
        let imports = Vec::from_iter(self.types.imports.iter().copied()).join(", ");
        let serde = match self.types.structs.is_empty() {
            true => "",
            false => "use serde::{Deserialize, Serialize};\n",
        };
        let methods = match self.methods.is_empty() {
            true => String::new(),
            false => format!("impl {name} {{\n{}}}\n", self.methods.join("\n")),
        };
        let (todos, notes, fields) = (&self.todos, doc(device.notes.as_ref()), &self.fields);
        let structs = self.types.structs.join("\n");
        let (link_imports, dialect) = dialect::source(self.block)
            .map(|it| (dialect::IMPORTS, it))
            .unwrap_or_default();
        format!(
            r#"{summary}
use std::process::ExitCode;

use mhp::client::Builder;
{link_imports}use mhp::{{{imports}}};
{serde}
{dialect}{todos}{notes}#[derive(Device, Default)]
{header}struct {name} {{
{fields}}}

{structs}
{methods}
fn device() -> Builder<{name}> {{
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/package");
    Device::builder({name}::default()).package_at(package)
}}

fn main() -> ExitCode {{
    device().main()
}}

#[cfg(test)]
mod tests;
"#
        )
    }
}

/// Leaves only the signals that a driver answers, and gives everything a type.
fn make_concrete(device: &mut Descriptor, root: &Node, block: Block<'_>) {
    let entry = |section: &str, name: &str| {
        let entries = root.get(section).map(Node::items).unwrap_or_default();
        (entries.iter())
            .find(|entry| entry.get("name").and_then(Node::text).as_deref() == Some(name))
    };
    let guards = (device.settings.iter().map(|it| &it.guard))
        .chain(device.actions.iter().map(|it| &it.guard));
    let interlocks: Vec<_> = guards.flat_map(|guard| guard.interlocks.clone()).collect();
    for name in &interlocks {
        if device.signals.iter().all(|signal| signal.name != *name) {
            device.signals.push(SignalSpec::new(name, bool::shape()));
        }
    }
    device.signals.retain(|signal| match signal.source {
        Source::Instrument => true,
        Source::Runtime => !matches!(&*signal.name, "state" | "busy" | "connected"),
        Source::Record => false,
    });
    // As in Python, a value that goes over the line is a number unless it says otherwise.
    let complete = |shape: &mut Shape, written: Option<&Node>, usual: Option<Shape>| {
        infer::value(shape, written, &[]);
        let is_typed = written.is_some_and(|entry| entry.get("type").is_some());
        if let Some(usual) = usual.filter(|_| !is_typed && matches!(shape.kind, Kind::Json { .. }))
        {
            shape.kind = usual.kind;
        }
    };
    for SignalSpec { name, shape, .. } in &mut device.signals {
        let is_boolean = interlocks.contains(name) || block.booleans(name).is_some();
        let usual = is_boolean
            .then(bool::shape)
            .or(block.query(name).map(|_| f64::shape()));
        complete(shape, entry("signals", name), usual);
    }
    for setting in &mut device.settings {
        let usual = (!block.commands("write", &setting.name).is_empty()).then(f64::shape);
        complete(&mut setting.shape, entry("settings", &setting.name), usual);
    }
    for action in &mut device.actions {
        let written = entry("actions", &action.name);
        infer::params(&mut action.params, written);
        match written.and_then(|entry| entry.get("returns")) {
            Some(returns) => infer::value(&mut action.returns, Some(returns), &[]),
            None => action.returns = <()>::shape(),
        }
    }
}

fn check_names(device: &Descriptor) -> Result<(), String> {
    let mut names = (device.signals.iter().map(|it| &it.name))
        .chain(device.settings.iter().map(|it| &it.name))
        .chain(device.actions.iter().map(|it| &it.name));
    let is_allowed = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    names.find(|name| !name.chars().all(is_allowed)).map_or(Ok(()), |name| {
        Err(format!("a driver cannot have a capability {name:?}; rename it with letters, digits, `_`, `-` and `.`"))
    })
}
