//! Reads the tools that a Python file registers, by parsing it. Nothing in it is run.

mod literal;

use serde_json::Value;
use tree_sitter::{Node, Parser};

use crate::codec::json::excerpt;

/// A function that is defined at the top level, or registered as a tool anywhere.
#[derive(Debug)]
pub(super) struct Function {
    /// The name that it would be served under.
    pub(super) name: String,
    pub(super) registration: Registration,
    /// The line of its first decorator.
    pub(super) first_line: u32,
    pub(super) last_line: u32,
    pub(super) parameters: Vec<Parameter>,
    /// The line of its first `.write(` call.
    pub(super) writes_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Registration {
    /// At the top level, under `@receiver.tool()` and nothing else.
    Literal,
    /// Inside a condition, a class or another function.
    Nested,
    /// With options, without parentheses, or beside another decorator.
    Altered,
    Absent,
}

#[derive(Debug)]
pub(super) enum Parameter {
    Required(String),
    Optional(String, Value),
    /// Its default is an expression, given here as text.
    Computed(String, String),
    /// `*args`, `**kwargs` or `/`, as text.
    Unnamed(String),
}

/// The functions of a file, in order, or why it is not Python that can be read with certainty.
pub(super) fn functions(bytes: &[u8], receiver: &str) -> Result<Vec<Function>, String> {
    let text = decode(bytes)?;
    let mut parser = Parser::new();
    (parser.set_language(&tree_sitter_python::LANGUAGE.into())).map_err(|why| why.to_string())?;
    let tree = parser.parse(text, None).ok_or("the parser gave up")?;
    let root = tree.root_node();
    let broken = descendants(root).find(|node| is_broken(*node));
    if let Some(node) = broken.or(root.has_error().then_some(root)) {
        return Err(format!("line {} is not valid Python 3", line(node)));
    }
    let file = File { text, receiver };
    let top_level: Vec<_> = children(root).collect();
    let is_top_level = |node: Node| {
        let found = top_level.binary_search_by_key(&node.start_byte(), Node::start_byte);
        found.is_ok_and(|at| top_level[at] == node)
    };
    let read = |node| file.function(node, is_top_level(node));
    Ok(descendants(root).filter_map(read).collect())
}

/// Refuses whatever Python would split into other characters or lines than the parser does.
fn decode(bytes: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(bytes).map_err(|why| format!("it is not UTF-8: {why}"))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains('\0') || text.split("\r\n").any(|part| part.contains('\r')) {
        return Err("it holds a NUL, or a carriage return with no line feed".into());
    }
    let is_utf8 = |name: &str| ["utf-8", "utf_8", "utf8"].contains(&&*name.to_lowercase());
    match text.lines().take(2).find_map(declared_encoding) {
        Some(name) if !is_utf8(name) => Err(format!(
            "it declares the encoding `{}`, and only UTF-8 is read",
            excerpt(name)
        )),
        _ => Ok(text),
    }
}

fn declared_encoding(line: &str) -> Option<&str> {
    let mut after = line.trim_start().strip_prefix('#')?.split("coding").skip(1);
    let name = after.find_map(|rest| rest.strip_prefix([':', '=']))?;
    let ends = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
    name.trim_start().split(ends).next()
}

/// The grammar also takes two statements of Python 2.
fn is_broken(node: Node) -> bool {
    node.is_error()
        || node.is_missing()
        || node.kind() == "exec_statement"
        || node.kind() == "print_statement" && children(node).all(|it| it.kind() != "chevron")
}

struct File<'a> {
    text: &'a str,
    receiver: &'a str,
}

impl File<'_> {
    fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Node, name: &str) -> Option<&str> {
        Some(self.text(node.child_by_field_name(name)?))
    }

    fn function(&self, node: Node, is_top_level: bool) -> Option<Function> {
        let definition = match node.kind() {
            "decorated_definition" => node.child_by_field_name("definition")?,
            "function_definition" if is_top_level => node,
            _ => return None,
        };
        let decorators = children(node).filter(|it| it.kind() == "decorator");
        let decorators: Vec<_> = decorators.filter_map(|it| children(it).next()).collect();
        let registrar = decorators.iter().find(|it| self.registers(**it));
        let options = registrar.and_then(|it| it.child_by_field_name("arguments"));
        let is_bare = options.is_some_and(|it| children(it).next().is_none());
        let registration = match registrar {
            None if is_top_level => Registration::Absent,
            None => return None,
            Some(_) if !is_top_level => Registration::Nested,
            Some(_) if is_bare && decorators.len() == 1 => Registration::Literal,
            Some(_) => Registration::Altered,
        };
        let own_name = self.field(definition, "name")?.to_owned();
        let parameters = children(definition.child_by_field_name("parameters")?);
        let write = descendants(definition).find(|it| self.is_write(*it));
        Some(Function {
            name: options.and_then(|it| self.alias(it)).unwrap_or(own_name),
            registration,
            first_line: line(node),
            last_line: last_line(definition),
            parameters: parameters.filter_map(|it| self.parameter(it)).collect(),
            writes_at: write.map(line),
        })
    }

    /// Whether a decorator is `receiver.tool`, called or not.
    fn registers(&self, decorator: Node) -> bool {
        let callee = decorator.child_by_field_name("function");
        let callee = callee.unwrap_or(decorator);
        self.field(callee, "object") == Some(self.receiver)
            && self.field(callee, "attribute") == Some("tool")
    }

    /// The name in `tool("name")` or `tool(name="name")`.
    fn alias(&self, options: Node) -> Option<String> {
        let keyword = children(options).find(|it| self.field(*it, "name") == Some("name"));
        let given = keyword.and_then(|it| it.child_by_field_name("value"));
        let name = literal::value(given.or(children(options).next())?, self.text)?;
        name.as_str().map(String::from)
    }

    fn parameter(&self, node: Node) -> Option<Parameter> {
        let target = match node.kind() {
            "keyword_separator" => return None,
            "typed_parameter" => children(node).next()?,
            _ => node.child_by_field_name("name").unwrap_or(node),
        };
        let name = self.text(target).to_owned();
        if target.kind() != "identifier" {
            return Some(Parameter::Unnamed(name));
        }
        let Some(default) = node.child_by_field_name("value") else {
            return Some(Parameter::Required(name));
        };
        Some(match literal::value(default, self.text) {
            Some(value) => Parameter::Optional(name, value),
            None => Parameter::Computed(name, excerpt(self.text(default))),
        })
    }

    fn is_write(&self, node: Node) -> bool {
        let mut callee = (node.kind() == "call").then(|| node.child_by_field_name("function"));
        while let Some(Some(inner)) = callee
            && inner.kind() == "parenthesized_expression"
        {
            callee = Some(children(inner).next());
        }
        callee.flatten().and_then(|it| self.field(it, "attribute")) == Some("write")
    }
}

/// The named children, without comments and line continuations.
fn children(node: Node) -> impl DoubleEndedIterator<Item = Node> {
    let all: Vec<_> = node.named_children(&mut node.walk()).collect();
    all.into_iter().filter(|child| !child.is_extra())
}

/// `root` and everything under it, in order. It does not recurse, so depth costs no stack.
fn descendants(root: Node) -> impl Iterator<Item = Node> {
    let mut cursor = root.walk();
    std::iter::successors(Some(root), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

fn line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// The parser counts the comments after a function as part of it. Python does not.
fn last_line(node: Node) -> u32 {
    let tokens = descendants(node).filter(|it| it.child_count() == 0 && !it.is_extra());
    tokens.last().unwrap_or(node).end_position().row as u32 + 1
}
