//! What the conditions around an expression say about a value.

use crate::graph::{Graph, Site};
use crate::syntax::{Call, ExpressionId, Guard, Operator, Outline, Shape};

/// Longer chains of `&&` and `||` than people write.
const MAX_DEPTH: u32 = 32;

/// Calls that are true only of something that is not null.
const PROOFS: &[&str] = &["isinstance", "hasattr", "callable", "isset", "nonNull", "is_some"];

/// How the names end, in lower case, of calls that return only if their argument is not null.
const ASSERTIONS: &[&str] = &["assert", "check", "notnull", "nonnull", "throwifnull", "invariant"];

pub(super) struct Check {
    pub condition: ExpressionId,
    pub is_null: bool,
}

/// The innermost test that settles whether `code` is null where an expression runs.
pub(super) fn known(outline: &Outline, at: ExpressionId, code: &str) -> Option<Check> {
    outline.guards(at).find_map(|guard| {
        Some(Check { condition: guard.condition, is_null: says_null(outline, guard, code)? })
    })
}

/// The latest check or assertion that a variable passed as not null on the way to a use.
pub(super) fn last_proof(graph: &Graph, site: Site) -> Option<ExpressionId> {
    let outline = graph.outline(site.file);
    let code = outline.code(site.id);
    let proves = |call: &&Call| match outline.conditions_between(call.expression, site.id)[..] {
        [] => {
            let name = call.name.to_lowercase();
            let is_assertion = ASSERTIONS.iter().any(|word| name.ends_with(word));
            is_assertion
                && call.arguments.first().is_some_and(|first| {
                    implied(outline, first.value, true, code, 0) == Some(false)
                })
        }
        // `if (!p) die();`
        [guard] if says_null(outline, guard, code) == Some(true) => {
            graph.called(site.with(call.callee)).iter().any(|&callee| {
                let (returns, definition) = (&graph.outline(callee.file).returns, &graph[callee]);
                definition.has_body
                    && !definition.falls_through
                    && returns.iter().all(|found| found.function != callee.id)
            })
        }
        _ => false,
    };
    let mut earlier = outline
        .calls
        .iter()
        .filter(|call| call.caller == graph[site].scope && call.expression < site.id);
    let checked = known(outline, site.id, code).filter(|check| !check.is_null);
    earlier.rfind(proves).map(|call| call.expression).max(checked.map(|check| check.condition))
}

pub(super) fn says_null(outline: &Outline, guard: &Guard, code: &str) -> Option<bool> {
    implied(outline, guard.condition, guard.holds, code, 0)
}

/// Whether two expressions are on opposite sides of one branch.
pub(super) fn exclude_each_other(outline: &Outline, a: ExpressionId, b: ExpressionId) -> bool {
    outline.guards(a).any(|first| {
        outline
            .guards(b)
            .any(|second| first.condition == second.condition && first.holds != second.holds)
    })
}

fn implied(
    outline: &Outline,
    condition: ExpressionId,
    holds: bool,
    code: &str,
    depth: u32,
) -> Option<bool> {
    let deeper = |inner, holds| implied(outline, inner, holds, code, depth + 1);
    let is_it = |id| outline.code(id) == code;
    let is_null = |id: ExpressionId| outline[id].shape == Shape::Null || outline.code(id) == "0";
    match outline[condition].shape {
        _ if depth > MAX_DEPTH => None,
        _ if is_it(condition) => Some(!holds),
        Shape::Not(inner) => deeper(inner, !holds),
        Shape::Binary(Operator::And, left, right) if holds => {
            deeper(right, true).or_else(|| deeper(left, true))
        }
        Shape::Binary(Operator::Or, left, right) if !holds => {
            deeper(right, false).or_else(|| deeper(left, false))
        }
        Shape::Binary(operator @ (Operator::Equal | Operator::NotEqual), left, right) => {
            let compares = is_it(left) && is_null(right) || is_null(left) && is_it(right);
            compares.then_some(holds == (operator == Operator::Equal))
        }
        _ => {
            let call = outline.call(condition)?;
            let subject =
                call.arguments.first().map(|first| first.value).or(outline.receiver(call))?;
            (holds && PROOFS.contains(&call.name.as_str()) && is_it(subject)).then_some(false)
        }
    }
}
