//! Whole random programs, as `.shader_test` files whose probes the host has worked out.

use std::rc::Rc;

use crate::statement::{Nest, Statement};

/// The invocations form a rectangle that fills no thread or quad evenly.
const COLUMNS: u32 = 7;
const ROWS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Uint,
    Float,
    Bool,
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Bool => "bool",
        }
    }
}

/// One invocation on the host. There is no recursion, so each variable has a word of its own.
#[derive(Clone, Default)]
pub struct Machine {
    pub words: Vec<u32>,
    pub is_discarded: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub word: usize,
    is_writable: bool,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub word: usize,
    pub length: u32,
    pub is_writable: bool,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    /// The words of an `in` and an `inout` parameter.
    pub parameters: [usize; 2],
    pub body: Rc<Statement>,
}

/// What is in scope, and the text so far.
pub struct Generator {
    pub random: fastrand::Rng,
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub functions: Vec<Function>,
    pub may_discard: bool,
    initial: Machine,
    declarations: String,
    script: String,
}

/// The test with this seed.
pub fn generate(seed: u64) -> String {
    let generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        variables: Vec::new(),
        arrays: Vec::new(),
        functions: Vec::new(),
        may_discard: seed.is_multiple_of(3),
        initial: Machine::default(),
        declarations: String::new(),
        script: String::new(),
    };
    generator.test()
}

impl Generator {
    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.random.usize(..choices.len())]
    }

    pub fn declare(&mut self, ty: Type, is_writable: bool) -> Variable {
        let word = self.initial.words.len();
        self.initial.words.push(0);
        self.variables.push_mut(Variable { name: format!("v{word}"), ty, word, is_writable }).clone()
    }

    pub fn writable(&mut self, ty: Option<Type>) -> Variable {
        let suits = |variable: &&Variable| variable.is_writable && ty.is_none_or(|ty| ty == variable.ty);
        let variables: Vec<_> = self.variables.iter().filter(suits).cloned().collect();
        self.pick(&variables).clone()
    }

    fn array(&mut self, lengths: &[u32], is_writable: bool) -> (String, Vec<u32>) {
        let (word, length) = (self.initial.words.len(), *self.pick(lengths));
        let words: Vec<u32> = (0..length).map(|_| self.constant(Type::Uint).1).collect();
        self.initial.words.extend(&words);
        self.arrays.push(Array { name: format!("a{word}"), word, length, is_writable });
        (format!("a{word}"), words)
    }

    fn globals(&mut self) {
        for ty in [Type::Uint, Type::Uint, Type::Float] {
            let (Variable { name, word, .. }, value) = (self.declare(ty, false), self.constant(ty).1);
            let written = if ty == Type::Float { format!("{}.0", value.cast_signed()) } else { format!("{value}u") };
            self.initial.words[word] = value;
            self.declarations += &format!("uniform {} {name} = {written};\n", ty.name());
        }
        for (qualifier, lengths) in [("const ", &[3, 9][..]), ("uniform ", &[2, 20]), ("", &[2, 3, 5, 8, 24])] {
            let (name, words) = self.array(lengths, qualifier.is_empty());
            let words: Vec<_> = words.iter().map(|word| format!("{word}u")).collect();
            self.declarations += &format!("{qualifier}uint {name}[{}] = uint[]({});\n", words.len(), words.join(", "));
        }
        let (name, words) = self.array(&[16], false);
        self.declarations += &format!("layout(std430, binding = 1) buffer Data {{ uint {name}[16]; }};\n");
        self.script += "ssbo 1 64\n";
        for (index, word) in words.iter().enumerate() {
            self.script += &format!("ssbo 1 subdata int {} {}\n", 4 * index, word.cast_signed());
        }
    }

    fn function(&mut self) {
        let globals = self.variables.len();
        let [input, changed] = [(); 2].map(|()| self.declare(Type::Uint, true));
        let (name, body) =
            (format!("f{}", input.word), self.block(Nest { depth: 2, in_loop: false, in_function: true }, 3));
        self.variables.truncate(globals);
        self.declarations +=
            &format!("void {name}(uint {}, inout uint {}) {{\n{}}}\n", input.name, changed.name, body.text);
        self.functions.push(Function { name, parameters: [input.word, changed.word], body: Rc::new(body) });
    }

    /// The body of `main`, and the variables that decide its result.
    fn body(&mut self) -> (Statement, Vec<Variable>) {
        let (mut statements, mut locals) = (Vec::new(), Vec::new());
        for number in 0..*self.pick(&[3, 3, 6, 6, 12, 12, 30, 70, 150]) {
            let ty = if number == 0 {
                Type::Uint
            } else {
                *self.pick(&[Type::Uint, Type::Uint, Type::Float, Type::Float, Type::Bool])
            };
            let (source, local) = (self.expression(ty, 2), self.declare(ty, true));
            statements.push(Statement::assign(&format!("{} {}", ty.name(), local.name), local.word, source));
            locals.push(local);
        }
        let length = self.random.usize(2..10);
        statements.push(self.block(Nest { depth: 3, in_loop: false, in_function: false }, length));
        (Statement::sequence(statements), locals)
    }

    fn test(mut self) -> String {
        self.globals();
        let (id, invocations) = (self.declare(Type::Uint, false), COLUMNS * ROWS);
        self.declarations +=
            &format!("layout(std430, binding = 0) buffer Results {{ uint results[]; }};\nuint {};\n", id.name);
        (0..self.random.u8(..3)).for_each(|_| self.function());
        let (body, locals) = self.body();

        let arrays = self.arrays.iter().filter(|array| array.is_writable);
        let elements = arrays
            .flat_map(|array| (0..array.length as usize).map(|n| (format!("{}[{n}]", array.name), array.word + n)));
        let as_word = |local: &Variable| (format!("uint(int({}))", local.name), local.word);
        let results: Vec<(String, usize)> = locals.iter().map(as_word).chain(elements).collect();
        let hashing: String = results.iter().map(|(text, _)| format!("hash = hash * 31u + {text};\n")).collect();
        let probes = (0..invocations).map(|invocation| {
            let mut machine = self.initial.clone();
            machine.words[id.word] = invocation;
            (body.run)(&mut machine);
            let hash =
                results.iter().fold(1u32, |hash, &(_, word)| hash.wrapping_mul(31).wrapping_add(machine.words[word]));
            format!("probe ssbo uint 0 {} == {}\n", 4 * invocation, if machine.is_discarded { 0 } else { hash })
        });

        let (stage, position, launch) = match self.may_discard {
            true => {
                let [width, height] = [COLUMNS, ROWS].map(|pixels| f64::from(pixels) / 125.0);
                let stage = "[vertex shader passthrough]\n[fragment shader]\n#version 430".to_owned();
                (stage, "gl_FragCoord", format!("draw rect -1 -1 {width} {height}"))
            }
            false => {
                let stage = format!(
                    "[compute shader]\n#version 430\nlayout(local_size_x = {COLUMNS}, local_size_y = {ROWS}) in;"
                );
                (stage, "gl_LocalInvocationID", "compute 1 1 1".to_owned())
            }
        };
        let (Self { declarations, script, .. }, id, body) = (&self, &id.name, &body.text);
        let (size, probes) = (4 * invocations, probes.collect::<String>());
        format!(
            "[require]\nGLSL >= 4.30\n{stage}\n{declarations}\
             void main() {{\n{id} = uint({position}.x) + {COLUMNS}u * uint({position}.y);\n{body}\
             uint hash = 1u;\n{hashing}results[{id}] = hash;\n}}\n\
             [test]\nssbo 0 {size}\n{script}{launch}\n{probes}"
        )
    }
}
