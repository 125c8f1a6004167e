//! The trip counts that the analysis gives, against running the loops: on the host, and unrolled on the simulator.

use glisa::{Options, Stage};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Past this many trips, the analysis says that it does not know.
const MOST_TRIPS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
enum Form {
    For,
    /// The step comes first in the body.
    While,
    Do,
    /// The test is an `if` that breaks, after the step.
    Break,
}

#[derive(Debug)]
struct Counter {
    ty: &'static str,
    form: Form,
    start: i32,
    step: (&'static str, i32),
    test: (&'static str, i32),
}

impl Counter {
    /// Floats count in tenths, so that they round.
    fn literal(&self, value: i32) -> String {
        if self.ty == "float" { format!("({:?})", value as f32 / 10.0) } else { format!("{}({value})", self.ty) }
    }

    fn source(&self) -> String {
        let start = format!("{} i = {};", self.ty, self.literal(self.start));
        let step = format!("i {}= {}", self.step.0, self.literal(self.step.1));
        let test = format!("i {} {}", self.test.0, self.literal(self.test.1));
        let the_loop = match self.form {
            Form::For => format!("for ({start} {test}; {step}) trips++;"),
            Form::While => format!("{start} while ({test}) {{ {step}; trips++; }}"),
            Form::Do => format!("{start} do {{ trips++; {step}; }} while ({test});"),
            Form::Break => format!("{start} for (;;) {{ trips++; {step}; if (!({test})) break; }}"),
        };
        format!(
            "#version 430\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer Out {{ uint trips; }};\nvoid main() {{ {the_loop} }}\n"
        )
    }

    /// How many times the test passes, if it ever fails.
    fn passes(&self) -> Option<u32> {
        macro_rules! run {
            ($convert:expr, |$i:ident, $by:ident| $($op:literal => $next:expr),*) => {{
                let (mut $i, $by, bound) = ($convert(self.start), $convert(self.step.1), $convert(self.test.1));
                let steps_first = matches!(self.form, Form::Do | Form::Break);
                (0..=MOST_TRIPS).find(|&trip| {
                    if trip > 0 || steps_first {
                        $i = match self.step.0 { $($op => $next,)* _ => unreachable!() };
                    }
                    !match self.test.0 { "<" => $i < bound, "<=" => $i <= bound, ">" => $i > bound, ">=" => $i >= bound, _ => $i != bound }
                })
            }};
            ($convert:expr) => {
                run!($convert, |i, by| "+" => i.wrapping_add(by), "-" => i.wrapping_sub(by), "*" => i.wrapping_mul(by),
                    "/" => i / by, "<<" => i << by, ">>" => i >> by)
            };
        }
        match self.ty {
            "int" => run!(i32::from),
            "uint" => run!(i32::cast_unsigned),
            _ => run!(|tenths| tenths as f32 / 10.0, |i, by| "+" => i + by, "-" => i - by, "*" => i * by),
        }
    }
}

fn counters() -> impl Strategy<Value = Counter> {
    let value = || prop_oneof![4 => -40..40, 1 => i32::MAX - 20..=i32::MAX, 1 => i32::MIN + 1..i32::MIN + 20];
    let step = (select(vec!["+", "+", "-", "-", "*", "/", "<<", ">>"]), 1..24);
    let test = (select(vec!["<", "<=", ">", ">=", "!="]), value());
    let (ty, form) =
        (select(vec!["int", "uint", "float"]), select(vec![Form::For, Form::While, Form::Do, Form::Break]));
    let all = (ty, form, value(), step, test).prop_map(|(ty, form, start, step, test)| Counter {
        ty,
        form,
        start,
        step,
        test,
    });
    all.prop_filter("floats do not shift", |it| it.ty != "float" || ["+", "-", "*"].contains(&it.step.0))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn trip_counts_match_running_the_loop(counter in counters()) {
        let (source, passes) = (counter.source(), counter.passes());
        let tree = super::compile(Stage::Compute, &source, &Options { print_tree: true, ..Options::default() }).tree;
        let found = tree.lines().find_map(|line| line.trim().strip_prefix("// most iterations: "));
        prop_assert_eq!(found, Some(&*passes.map_or("unknown".into(), |passes| passes.to_string())), "{}", source);
        if let Some(passes @ ..100) = passes {
            let trips = passes + u32::from(matches!(counter.form, Form::Do | Form::Break));
            let text = format!("[compute shader]\n{source}[test]\nssbo 0 4\ncompute 1 1 1\nprobe ssbo uint 0 0 == {trips}\n");
            prop_assert_eq!(super::fault(&text, &Options::default()), None, "{}", source);
        }
    }
}
