//! Checks a function's invariants. Debug builds do so after each pass.

use super::{Function, Kind, Structure, Value};
use crate::builtin::{Op, Reading};

impl Function {
    /// The first broken invariant, if any.
    pub fn validate(&self) -> Result<(), String> {
        self.validate_nesting()?;
        let structure = Structure::of(self);
        // The innermost block on whose pinned values each value depends.
        let mut anchor = structure.block_of.clone();
        for value in self.values().filter(|&value| self.kind(value).floats()) {
            anchor[value] = self.operands(value).iter().map(|&operand| anchor[operand]).max().unwrap_or_default();
        }
        let reaches = |operand: Value, user: Value| {
            operand < user && structure.block_of[user] <= structure.region(anchor[operand]).last
        };
        for value in self.values() {
            let (kind, operands) = (self.kind(value), self.operands(value));
            let fault = |what: &str| Err(format!("{value:?}, `{kind}`, {what}"));
            if matches!(kind, Kind::Phi) {
                let edges: Vec<Value> = structure.edges(self, value).collect();
                if !matches!(
                    self.kind(Value::from_index(value.index() - 1)),
                    Kind::Phi | Kind::Loop | Kind::EndIf | Kind::EndLoop
                ) {
                    return fault("does not follow a join");
                }
                // A floating operand may have been built after its edge.
                let arrives = |(&operand, &edge): (&Value, &Value)| {
                    (anchor[operand]..=structure.region(anchor[operand]).last).contains(&structure.block_of[edge])
                };
                if edges.len() != operands.len() || !operands.iter().zip(&edges).all(arrives) {
                    return fault("lacks a value for one of its edges");
                }
            } else if !operands.iter().all(|&operand| reaches(operand, value)) {
                return fault("uses a value that does not reach it");
            }
            if !self.has_well_typed_operands(value) {
                return fault("confuses a boolean and a word");
            }
        }
        Ok(())
    }

    fn validate_nesting(&self) -> Result<(), String> {
        let mut open = Vec::new();
        for value in self.values() {
            let kind = self.kind(value);
            let fits = match kind {
                Kind::Else => open.pop() == Some(Kind::If),
                Kind::EndIf => open.pop() == Some(Kind::Else),
                Kind::EndLoop => open.pop() == Some(Kind::Loop),
                Kind::Break => open.iter().rev().any(|&marker| marker == Kind::Loop),
                Kind::Output(_) => open.is_empty(),
                _ => true,
            };
            if !fits {
                return Err(format!("{value:?}, `{kind}`, is out of place"));
            }
            open.extend(matches!(kind, Kind::If | Kind::Else | Kind::Loop).then_some(kind));
        }
        open.last().map_or(Ok(()), |kind| Err(format!("`{kind}` is never closed")))
    }

    fn has_well_typed_operands(&self, value: Value) -> bool {
        self.operands(value).iter().enumerate().all(|(place, &operand)| {
            let wants_bool = match self.kind(value) {
                Kind::Alu(Op::Select) => place == 0,
                Kind::Alu(op) => op.operands()[place] == Reading::Bool,
                Kind::If | Kind::Break | Kind::Discard | Kind::Subgroup(super::Subgroup::Ballot) => true,
                Kind::Phi => self[value].is_bool,
                _ => false,
            };
            operand == Value::UNDEFINED || self[operand].is_bool == wants_bool
        })
    }
}
