//! Writes the generated crate's test, and the stand-in instrument that it runs over.

use super::block::Block;
use super::handler::opening;

/// The lines that the instrument answers.
#[derive(Default)]
pub(super) struct Answers {
    /// Each reply, with the lines that get it.
    exact: Vec<(String, Vec<String>)>,
    /// The openings of commands that hold a value, with their replies.
    open: Vec<(String, String)>,
}

impl Answers {
    /// The first reply that a line is given stands.
    pub fn query(&mut self, line: &str, reply: &str) {
        if self
            .exact
            .iter()
            .flat_map(|it| &it.1)
            .any(|known| known == line)
        {
            return;
        }
        match self.exact.iter_mut().find(|it| it.0 == reply) {
            Some((_, lines)) => lines.push(line.into()),
            None => self.exact.push((reply.into(), vec![line.into()])),
        }
    }

    /// Lengthens the reply to `line` until it has this many fields.
    pub fn fields(&mut self, line: &str, count: usize) {
        self.query(line, "1");
        let Some((reply, lines)) =
            (self.exact.iter_mut()).find(|it| it.1.iter().any(|known| known == line))
        else {
            return;
        };
        let longer = reply.clone() + &",1".repeat(count.saturating_sub(reply.split(',').count()));
        lines.retain(|known| known != line);
        self.exact.retain(|it| !it.1.is_empty());
        self.query(line, &longer);
    }

    pub fn command(&mut self, command: &str, reply: &str) {
        match opening(command) {
            (line, true) => self.query(&line, reply),
            (start, false) if self.open.iter().any(|it| it.0 == start) => {}
            (start, false) => self.open.push((start, reply.into())),
        }
    }

    pub fn tests(&self, block: Block<'_>) -> String {
        let some = |reply: &String| format!("Some({reply:?}.into())");
        let exact = self.exact.iter().map(|(reply, lines)| {
            let lines: Vec<_> = lines.iter().map(|line| format!("{line:?}")).collect();
            format!("{} => {},\n", lines.join(" | "), some(reply))
        });
        let open = (self.open.iter()).map(|(start, reply)| {
            format!("_ if line.starts_with({start:?}) => {},\n", some(reply))
        });
        let arms: String = exact.chain(open).collect();
        let (ack, has_enq) = (block.ack(), block.enq().is_some());
        let otherwise = (ack.as_ref().filter(|_| !has_enq)).map_or("None".into(), some);
        let respond = match arms.is_empty() {
            true => otherwise,
            false => format!("match line {{\n{arms}_ => {otherwise},\n}}"),
        };
        let simulator = match ack.filter(|_| has_enq) {
            Some(ack) => format!(
                "let mut data = None;
                Simulator::new(move |line| {{
                    if line == super::ENQ {{ return data.take(); }}
                    data = {respond};
                    {}
                }})",
                some(&ack)
            ),
            None if arms.is_empty() => format!("Simulator::new(|_| {respond})"),
            None => format!("Simulator::new(|line| {respond})"),
        };
        format!(
            "use mhp::link::Simulator;
use mhp::testing::conformance;

/// Stands in for the instrument. Its replies are made up: the more of the real ones it learns, the
/// more the test below shows.
fn instrument() -> Simulator {{
    {simulator}
}}

#[test]
fn the_driver_conforms() {{
    conformance(|| super::device().link(instrument()));
}}
"
        )
    }
}
