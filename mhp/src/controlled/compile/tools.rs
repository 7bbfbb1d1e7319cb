//! The checks on one tool.

use super::shapes::{check_arguments, check_closed};
use super::{Checked, check_lines, check_literal, check_name, result_shape, within};
use crate::controlled::{Declaration, Output, ToolSpec};
use crate::shape::{Field, Kind};

impl Declaration {
    pub(super) fn check_tool(&self, tool: &ToolSpec) -> Checked {
        check_name(&tool.name)?;
        check_lines(tool.lines)?;
        check_arguments(&tool.input)?;
        check_defaults(tool)?;
        within("`max_bytes`", tool.max_bytes, 1, self.max_message_bytes)?;
        check_prefixes(&tool.error_prefixes)?;
        check_output(tool)?;
        if let Some(required) = &tool.prerequisite {
            check_lines(required.lines)?;
            let when = &argument(tool, &required.argument)?.shape;
            check_literal(&required.argument, when, &required.when)?;
            let observed = self.reading_shape(&required.observe)?;
            check_literal(&required.observe.path, observed, &required.equals)?;
        }
        if !self.commands.iter().any(|it| it.tool == tool.name) {
            return Err("it has no primary command; add one, or leave the tool out".into());
        }
        Ok(())
    }
}

pub(super) fn argument<'a>(tool: &'a ToolSpec, name: &str) -> Checked<&'a Field> {
    tool.input
        .field(name)
        .ok_or_else(|| format!("`{}` has no argument `{name}`; correct the name", tool.name))
}

fn check_defaults(tool: &ToolSpec) -> Checked {
    for name in tool.defaults.keys() {
        argument(tool, name)?;
    }
    for Field {
        name,
        shape,
        required,
    } in tool.input.fields()
    {
        let literal = (!required).then(|| shape.default.clone().unwrap_or_default());
        if tool.defaults.get(name) != literal.as_ref() {
            return Err(format!(
                "`{name}` has another default in its schema; give each optional argument its \
                 literal default, and a required one none"
            ));
        }
        let Some(literal) = literal else { continue };
        check_literal(name, shape, &literal)?;
        // Null is never sent, so it must mean what leaving the argument out does.
        if shape.nullable && !literal.is_null() {
            return Err(format!("`{name}` is nullable; make its default null"));
        }
    }
    Ok(())
}

fn check_output(tool: &ToolSpec) -> Checked {
    let (schema, array_counts, present_if) = match &tool.output {
        Output::Json {
            schema,
            array_counts,
            present_if,
            ..
        } => (schema, array_counts, present_if),
        _ if !tool.echoes.is_empty() => return Err("only JSON can echo an argument".into()),
        Output::Text { success_prefixes } => return check_prefixes(success_prefixes),
        Output::Png { max_pixels } => return within("`max_pixels`", *max_pixels, 1, 8192 * 8192),
    };
    check_closed(schema)?;
    for name in &tool.echoes {
        argument(tool, name)?;
        result_shape(schema, name)?;
    }
    for (array, count) in array_counts {
        let kinds = (
            &result_shape(schema, array)?.kind,
            &result_shape(schema, count)?.kind,
        );
        if !matches!(kinds, (Kind::Array { .. }, Kind::Integer { .. })) {
            return Err(format!(
                "`{count}` cannot count `{array}`; name an integer and an array"
            ));
        }
    }
    for (path, flag) in present_if {
        result_shape(schema, path)?;
        let given = tool.input.field(flag).map(|it| Ok(&it.shape));
        if given.unwrap_or_else(|| result_shape(schema, flag))?.kind != Kind::Boolean {
            return Err(format!(
                "`{flag}` cannot decide on `{path}`; name a boolean"
            ));
        }
    }
    Ok(())
}

fn check_prefixes(prefixes: &[String]) -> Checked {
    within("the number of prefixes", prefixes.len(), 0, 16)?;
    (prefixes.iter()).try_for_each(|it| within("a prefix's length", it.len(), 1, 128))
}
