//! Random statements, each with its text and a way to run it.

use crate::expression::Expression;
use crate::program::{Function, Generator, Machine, Type};

/// How a statement ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

pub struct Statement {
    pub text: String,
    pub run: Box<dyn Fn(&mut Machine) -> Flow>,
}

impl Statement {
    fn new(text: String, run: impl Fn(&mut Machine) -> Flow + 'static) -> Self {
        Self { text, run: Box::new(run) }
    }

    pub fn assign(target: &str, word: usize, source: Expression) -> Self {
        Self::new(format!("{target} = {};\n", source.text), move |machine| {
            machine.words[word] = (source.value)(machine);
            Flow::Next
        })
    }

    pub fn sequence(statements: Vec<Self>) -> Self {
        let text = statements.iter().map(|statement| statement.text.as_str()).collect();
        Self::new(text, move |machine| {
            statements
                .iter()
                .map(|statement| (statement.run)(machine))
                .find(|&flow| flow != Flow::Next)
                .unwrap_or(Flow::Next)
        })
    }
}

/// What stands around a statement.
#[derive(Clone, Copy)]
pub struct Nest {
    /// How many more levels there may be.
    pub depth: u32,
    pub in_loop: bool,
    pub in_function: bool,
}

impl Generator {
    pub fn block(&mut self, nest: Nest, length: usize) -> Statement {
        Statement::sequence((0..length).map(|_| self.statement(nest)).collect())
    }

    fn inner_block(&mut self, nest: Nest) -> Statement {
        let (length, nest) = (self.random.usize(..4), Nest { depth: nest.depth - 1, ..nest });
        let block = self.block(nest, length);
        if self.random.u8(..4) == 0 { Statement::sequence(vec![block, self.jump(nest)]) } else { block }
    }

    fn statement(&mut self, nest: Nest) -> Statement {
        match self.random.u8(..20) {
            0..4 if nest.depth > 0 => self.branch(nest),
            4..7 if nest.depth > 0 => self.repeat(nest),
            7 if nest.depth > 0 => self.switch(nest),
            8 | 9 if nest.depth > 0 && !self.functions.is_empty() => self.call(),
            10 | 11 => {
                let ((array, index), source) = (self.element(true, 1), self.expression(Type::Uint, 2));
                Statement::new(format!("{} = {};\n", index.text, source.text), move |machine| {
                    let word = array + (index.value)(machine) as usize;
                    machine.words[word] = (source.value)(machine);
                    Flow::Next
                })
            }
            12 if self.may_discard && !nest.in_function => {
                let (test, rarely) = (self.expression(Type::Bool, 2), self.expression(Type::Uint, 1));
                Statement::new(format!("if ({} && {} % 5u == 0u) discard;\n", test.text, rarely.text), move |machine| {
                    machine.is_discarded |= (test.value)(machine) != 0 && (rarely.value)(machine) % 5 == 0;
                    Flow::Next
                })
            }
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Statement {
        let target = self.writable(None);
        Statement::assign(&target.name, target.word, self.expression(target.ty, 3))
    }

    fn jump(&mut self, nest: Nest) -> Statement {
        let (text, flow) = match self.random.u8(..3) {
            0 if nest.in_loop => ("break;\n", Flow::Break),
            1 if nest.in_loop => ("continue;\n", Flow::Continue),
            _ if nest.in_function => ("return;\n", Flow::Return),
            _ => ("", Flow::Next),
        };
        Statement::new(text.into(), move |_| flow)
    }

    fn branch(&mut self, nest: Nest) -> Statement {
        let (test, first, second) = (self.expression(Type::Bool, 3), self.inner_block(nest), self.inner_block(nest));
        let text = format!("if ({}) {{\n{}}} else {{\n{}}}\n", test.text, first.text, second.text);
        Statement::new(
            text,
            move |machine| if (test.value)(machine) != 0 { (first.run)(machine) } else { (second.run)(machine) },
        )
    }

    fn repeat(&mut self, nest: Nest) -> Statement {
        let (bound, outer_variables) = (self.expression(Type::Uint, 1), self.variables.len());
        let counter = self.declare(Type::Uint, false);
        let body = self.inner_block(Nest { in_loop: true, ..nest });
        self.variables.truncate(outer_variables);
        let (name, limit, shape) = (&counter.name, format!("({} & 3u)", bound.text), self.random.u8(..3));
        let text = match shape {
            0 => format!("for (uint {name} = 1u; {name} <= {limit}; {name}++) {{\n{}}}\n", body.text),
            1 => format!("uint {name} = 0u;\nwhile ({name} < {limit}) {{\n{name}++;\n{}}}\n", body.text),
            _ => format!("uint {name} = 0u;\ndo {{\n{name}++;\n{}}} while ({name} < {limit});\n", body.text),
        };
        Statement::new(format!("{{\n{text}}}\n"), move |machine| {
            for trip in 1.. {
                if trip > (bound.value)(machine) & 3 && (shape, trip) != (2, 1) {
                    break;
                }
                machine.words[counter.word] = trip;
                match (body.run)(machine) {
                    Flow::Break => break,
                    Flow::Return => return Flow::Return,
                    Flow::Next | Flow::Continue => {}
                }
            }
            Flow::Next
        })
    }

    fn switch(&mut self, nest: Nest) -> Statement {
        let (selector, default) = (self.expression(Type::Uint, 2), self.random.usize(..4));
        let (mut text, mut cases) = (format!("switch ({} % 4u) {{\n", selector.text), Vec::new());
        for case in 0..3 {
            let (body, breaks) =
                (Statement::sequence(vec![self.assignment(), self.inner_block(nest)]), self.random.bool());
            text += &if case == default { "default:\n".to_owned() } else { format!("case {case}u:\n") };
            text += &format!("{}{}", body.text, if breaks { "break;\n" } else { "" });
            cases.push((body, breaks));
        }
        Statement::new(text + "}\n", move |machine| {
            let chosen = Some((selector.value)(machine) as usize % 4).filter(|&case| case < 3).unwrap_or(default);
            for (body, breaks) in &cases[chosen..] {
                match (body.run)(machine) {
                    Flow::Next if !breaks => {}
                    Flow::Next | Flow::Break => break,
                    flow => return flow,
                }
            }
            Flow::Next
        })
    }

    fn call(&mut self) -> Statement {
        let functions = self.functions.clone();
        let Function { name, parameters: [input, changed], body } = self.pick(&functions).clone();
        let (argument, target) = (self.expression(Type::Uint, 2), self.writable(Some(Type::Uint)));
        Statement::new(format!("{name}({}, {});\n", argument.text, target.name), move |machine| {
            (machine.words[input], machine.words[changed]) = ((argument.value)(machine), machine.words[target.word]);
            (body.run)(machine);
            machine.words[target.word] = machine.words[changed];
            Flow::Next
        })
    }
}
