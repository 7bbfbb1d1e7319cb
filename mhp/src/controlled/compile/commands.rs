//! The checks on one command, and on its argument maps.

use super::shapes::{check_arguments, check_carries, check_limited};
use super::tools::argument;
use super::{Checked, check_lines, check_literal, check_name, distinct, within};
use crate::controlled::{Argument, ArgumentMap, CommandSpec, Declaration, Route, ToolSpec};
use crate::shape::Kind;

impl CommandSpec {
    /// Every map that it may send its parameters through.
    pub(in crate::controlled) fn maps(&self) -> Vec<ArgumentMap> {
        match &self.route {
            Route::Unchanged => {
                let names = self.input.fields().iter().map(|field| &field.name);
                vec![names.map(|it| (it.clone(), Argument::input(it))).collect()]
            }
            Route::Mapped(map) => vec![map.clone()],
            Route::Selected(selection) => selection.maps.values().cloned().collect(),
        }
    }
}

impl Declaration {
    pub(super) fn check_command(&self, command: &CommandSpec) -> Checked {
        check_name(&command.name)?;
        let tool = self.declared(&command.tool)?;
        check_arguments(&command.input)?;
        check_limited(&command.input)?;
        if let Route::Selected(selection) = &command.route {
            check_lines(selection.lines)?;
            within("the number of maps", selection.maps.len(), 1, 8)?;
            self.check_constant_call(&selection.prepare)?;
            let selector = self.reading_shape(&selection.observe)?;
            if !matches!(selector.kind, Kind::String { .. }) {
                return Err("its selector is no string; observe one".into());
            }
            let mut words = selection.maps.keys();
            words
                .try_for_each(|word| check_literal("selector", selector, &word.as_str().into()))?;
        }
        let maps = command.maps();
        maps.iter()
            .try_for_each(|map| check_map(command, tool, map))?;
        let is_sent = |name| maps.iter().flat_map(inputs).any(|it| it == name);
        match command.input.fields().iter().find(|it| !is_sent(&it.name)) {
            Some(unused) => Err(format!(
                "`{}` is never sent; map it, or remove it",
                unused.name
            )),
            None => Ok(()),
        }
    }
}

fn inputs(map: &ArgumentMap) -> impl Iterator<Item = &String> {
    map.values().filter_map(|from| match from {
        Argument::Input(name) => Some(name),
        Argument::Const(_) => None,
    })
}

fn check_map(command: &CommandSpec, tool: &ToolSpec, map: &ArgumentMap) -> Checked {
    distinct("parameter", inputs(map))?;
    for (name, from) in map {
        let target = argument(tool, name)?;
        let source = match from {
            Argument::Input(source) => source,
            Argument::Const(value) => {
                check_literal(name, &target.shape, value)?;
                continue;
            }
        };
        let parameter = command
            .input
            .field(source)
            .ok_or_else(|| format!("it has no parameter `{source}`; correct the name"))?;
        let cannot = |why: &str| format!("`{source}` cannot be sent as `{name}`: {why}");
        check_carries(&parameter.shape, &target.shape).map_err(|why| cannot(&why))?;
        if target.required && (!parameter.required || parameter.shape.nullable) {
            return Err(cannot(
                "the argument is required; require the parameter too",
            ));
        }
        let may_be_left_out = !parameter.required || parameter.shape.nullable;
        let [ours, theirs] = [parameter, target].map(|it| it.shape.default.clone());
        if may_be_left_out && ours.unwrap_or_default() != theirs.unwrap_or_default() {
            return Err(cannot(
                "their defaults differ; give the parameter the argument's",
            ));
        }
    }
    let missing = |it: &&crate::shape::Field| it.required && !map.contains_key(&it.name);
    match tool.input.fields().iter().find(missing) {
        Some(it) => Err(format!(
            "the required argument `{}` is never sent; map it",
            it.name
        )),
        None => Ok(()),
    }
}
