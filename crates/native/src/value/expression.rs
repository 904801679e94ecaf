//! The expressions that can be asked about: `*cart->items[2].product`.

use super::{MOST_NESTING, Scope, Value};
use crate::dwarf::Shape;
use crate::{Error, Result};

pub(crate) fn evaluate<'p>(scope: &Scope<'p>, expression: &str) -> Result<Value<'p>> {
    let refuse = |why: String| Error::Question(format!("cannot evaluate `{expression}`: {why}"));
    let follow = |value: &Value<'p>| {
        let pointer = if value.ty.is_record() { value.part_at(0) } else { value.clone() };
        let pointee = pointer.pointee(scope.process).filter(|pointee| pointee.address() != Some(0));
        let pointee = pointee.ok_or_else(|| {
            refuse(format!("`{}` is {}", value.expression(), value.render(scope.process, 0)))
        })?;
        Ok(Value { ty: pointee.ty.defined(), ..pointee })
    };
    let compact: String = expression.split_whitespace().collect();
    let path = compact.trim_start_matches('*');
    let (name, mut rest) = identifier(path);
    let this = || field(&scope.variable_named("this")?.pointee(scope.process)?, name, 0);
    let mut value = (scope.variable_named(name).or_else(this))
        .ok_or_else(|| refuse(format!("this frame has no variable `{name}`")))?;
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("->").or(rest.strip_prefix('.')) {
            let name;
            (name, rest) = identifier(after);
            value = match field(&value, name, 0) {
                Some(found) => found,
                None if value.ty.is_pointer() || value.part_at(0).ty.is_pointer() => {
                    field(&follow(&value)?, name, 0).ok_or_else(|| {
                        refuse(format!("`{}` has no field `{name}`", value.ty.name()))
                    })?
                }
                None => return Err(refuse(format!("`{}` has no field `{name}`", value.ty.name()))),
            };
        } else if let Some((index, after)) =
            rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            let position =
                index.parse().ok().or_else(|| scope.variable_named(index)?.uint(scope.process));
            let position = position.ok_or_else(|| refuse(format!("`{index}` is not a number")))?;
            rest = after;
            value = match value.ty.shape() {
                Shape::Array { element, .. } => value.element(element, position, index),
                _ => follow(&value)?.neighbour(position, index),
            };
        } else {
            return Err(refuse(
                "only variables, `.`, `->`, `[n]` and a leading `*` are understood".into(),
            ));
        }
    }
    (path.len()..compact.len()).try_fold(value, |value, _| follow(&value))
}

fn identifier(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// Also looks inside base classes and anonymous unions.
fn field<'p>(record: &Value<'p>, name: &str, depth: usize) -> Option<Value<'p>> {
    let members = record
        .ty
        .members()
        .into_iter()
        .filter(|_| record.ty.is_record() && depth < MOST_NESTING / 4);
    members.into_iter().find_map(|member| match &member.name {
        Some(own) => {
            (own == name || own.strip_prefix("__") == Some(name)).then(|| record.member(&member))
        }
        None => field(&record.member(&member), name, depth + 1),
    })
}
