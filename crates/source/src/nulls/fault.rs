//! Which expression on the failing line was null.

use super::{Crash, checks};
use crate::graph::{Graph, Site, Symbol, Target, occurrences};
use crate::syntax::{Access, ExpressionId, Family, Kind, Operator, Outline, Shape};

/// A value, and the expression that fails if it is null.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub value: Site,
    pub usage: ExpressionId,
    pub how: Use,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Member,
    Element,
    Unwrap,
    Call,
    Operand,
    Argument,
}

/// What a message says that was done to the null.
const USES: &[(&str, &[Use])] = &[
    ("not subscriptable", &[Use::Element]),
    ("support item", &[Use::Element]),
    ("not iterable", &[Use::Element, Use::Operand, Use::Argument]),
    ("non-iterable", &[Use::Element]),
    ("array offset", &[Use::Element]),
    ("array because", &[Use::Element]),
    ("not callable", &[Use::Call]),
    ("operand type", &[Use::Operand]),
    ("not supported between", &[Use::Operand]),
    ("has no len", &[Use::Argument]),
    ("must be", &[Use::Argument]),
    ("unwrap", &[Use::Unwrap]),
];

/// What may have been null, likeliest first, narrowed as far as the crash allows.
pub(super) fn candidates(graph: &Graph, crash: &Crash) -> Vec<Fault> {
    let Some(frame) = crash.frames.first() else { return Vec::new() };
    let Some(file) = graph.file(&frame.path) else { return Vec::new() };
    let outline = graph.outline(file);
    let spans_line = |id: ExpressionId| {
        let span = outline[id].span;
        (outline.line_at(span.start)..=outline.line_at(span.end)).contains(&frame.line)
    };
    let sites = outline.expression_ids().filter(|&id| spans_line(id)).map(|id| Site { file, id });
    let mut faults: Vec<_> = sites.flat_map(|site| faults_of(graph, site)).collect();
    faults.retain(|fault| {
        // A loop spans its body, but uses its collection only at its head.
        let is_near = spans_line(fault.value.id)
            || outline.line_of(fault.usage) == frame.line
            || fault.how == Use::Argument;
        is_near && can_be_null(graph, fault.value)
    });

    let said = USES.iter().find(|(words, _)| crash.message.contains(words)).map(|(_, uses)| *uses);
    let dereferences = [Use::Member, Use::Element, Use::Unwrap, Use::Call];
    // A dynamic language says so when it is the callee that was null.
    let dereferences = &dereferences[..if outline.language.dynamic { 3 } else { 4 }];
    let uses = if crash.in_library { &[Use::Argument] } else { said.unwrap_or(dereferences) };
    faults.retain(|fault| uses.contains(&fault.how));
    if let Some(member) = named_member(&crash.message).filter(|_| !crash.in_library) {
        let is_it = |fault: &Fault| match fault.how {
            Use::Member => outline.name_of(fault.usage) == Some(member),
            // JavaScript names the key, and Ruby the method `[]`.
            _ => {
                fault.how != Use::Call
                    && !crash.message.contains("attribute")
                    && !reads_member(outline, frame.line, member)
            }
        };
        faults.retain(is_it);
    }
    let code = |fault: &Fault| outline.code(fault.value.id);
    narrow(&mut faults, |fault| crash.nulls.iter().any(|null| null == code(fault)));
    if let Some(name) = named_value(&crash.message) {
        // Compiled without debug information, a class knows its parameters only by number.
        let number = name
            .strip_prefix("<parameter")
            .and_then(|rest| rest.trim_end_matches('>').parse::<usize>().ok());
        let parameter = number.and_then(|number| {
            outline[outline.function_at(frame.line)?].parameters.get(number.checked_sub(1)?)
        });
        let name = parameter.map_or(name, |parameter| &parameter.name);
        narrow(&mut faults, |fault| last_name(outline, fault.value.id) == Some(name));
    }
    if let Some(column) = frame.column {
        let offset = outline.line_start(frame.line) + column.saturating_sub(1);
        narrow(&mut faults, |fault| {
            outline.name_span(fault.usage).is_some_and(|name| name.start.abs_diff(offset) <= 1)
        });
    }
    // What a check should have kept out is unlikely, not impossible.
    faults.sort_by_key(|fault| {
        checks::known(outline, fault.value.id, code(fault)).is_some_and(|check| !check.is_null)
    });
    let mut seen = Vec::new();
    faults.retain(|fault| {
        !seen.contains(&code(fault)) && {
            seen.push(code(fault));
            true
        }
    });
    faults
}

/// Keeps those that pass a test, unless none does.
fn narrow(faults: &mut Vec<Fault>, test: impl Fn(&Fault) -> bool) {
    if faults.iter().any(&test) {
        faults.retain(test);
    }
}

/// Whether a line reads a member of this name with a dot.
fn reads_member(outline: &Outline, line: u32, member: &str) -> bool {
    let text = outline.line(line);
    occurrences(text, member).any(|at| text[..at].ends_with(['.', '>']))
}

fn faults_of(graph: &Graph, site: Site) -> Vec<Fault> {
    let outline = graph.outline(site.file);
    let fault = |value, how| Fault { value: site.with(outline.uncast(value)), usage: site.id, how };
    match (&graph[site].shape, outline.call(site.id)) {
        (&Shape::Member { object, access: Access::Plain, .. }, _) => {
            vec![fault(object, Use::Member)]
        }
        (&Shape::Part { of, .. }, _) if outline.language.dynamic => vec![fault(of, Use::Element)],
        // Go reads from a nil map without failing.
        (&Shape::Element(of), _) if outline.language.family != Family::Go => {
            vec![fault(of, Use::Element)]
        }
        (&Shape::Unwrap(value), _) => vec![fault(value, Use::Unwrap)],
        (&Shape::Binary(Operator::Other, left, right), _) => {
            vec![fault(left, Use::Operand), fault(right, Use::Operand)]
        }
        (_, Some(call)) => {
            let arguments =
                call.arguments.iter().map(|argument| fault(argument.value, Use::Argument));
            let is_variable = || match graph.target(site.with(call.callee)) {
                Target::Symbols(symbols) => holds_value(graph, symbols[0]),
                Target::Unknown => outline.language.dynamic || outline.language.name == "C",
                target => matches!(target, Target::Local(_)),
            };
            // Where a method can be called on null, a library's method fails in its own code.
            let receiver =
                outline.receiver(call).filter(|_| matches!(outline.language.name, "C++" | "Go"));
            let arguments = arguments.chain(receiver.map(|object| fault(object, Use::Argument)));
            arguments.chain(is_variable().then(|| fault(call.callee, Use::Call))).collect()
        }
        _ => Vec::new(),
    }
}

/// Rules out literals, new objects, and the names of types, modules and functions.
fn can_be_null(graph: &Graph, site: Site) -> bool {
    let outline = graph.outline(site.file);
    match graph[site].shape {
        // Only where a method can be called on null.
        Shape::This => matches!(outline.language.name, "C++" | "Go"),
        Shape::Name => match graph.target(site) {
            Target::Symbols(symbols) => symbols.iter().any(|&found| holds_value(graph, found)),
            Target::Local(_) | Target::Unknown => true,
            Target::Module(_) => false,
            Target::Outside => {
                outline.language.implicit_this
                    && outline.code(site.id).starts_with(char::is_lowercase)
                    && graph.calling(site).is_none()
            }
        },
        Shape::Call(_) => outline.call(site.id).is_some_and(|call| !call.constructs),
        Shape::Member { object, .. }
            if graph[site.with(object)].shape == Shape::Name
                && matches!(
                    graph.target(site.with(object)),
                    Target::Module(_) | Target::Outside
                ) =>
        {
            graph.target(site).symbols().iter().any(|&found| holds_value(graph, found))
        }
        Shape::Member { .. }
        | Shape::Element(_)
        | Shape::Either(_)
        | Shape::Unwrap(_)
        | Shape::Null => true,
        Shape::Binary(operator, ..) => operator == Operator::Or,
        _ => false,
    }
}

fn holds_value(graph: &Graph, symbol: Symbol) -> bool {
    matches!(graph[symbol].kind, Kind::Field | Kind::Variable) || graph.is_property(symbol)
}

fn last_name(outline: &Outline, value: ExpressionId) -> Option<&str> {
    outline.name_of(outline.call(value).map_or(value, |call| call.callee))
}

/// The last name in what follows one of some phrases, up to its closing quote or its arguments.
fn name_after<'m>(message: &'m str, phrases: &[&str]) -> Option<&'m str> {
    let rest = phrases.iter().find_map(|phrase| Some(message.split_once(phrase)?.1))?;
    let rest = rest.trim_start_matches([' ', '\'', '"', '`']);
    let quoted = rest.split(['\'', '"', '(']).next()?;
    let quoted = quoted.split(" has not").next()?;
    quoted.rsplit(['.', ' ', '#']).next().filter(|name| !name.is_empty())
}

/// The member that was asked of the null.
fn named_member(message: &str) -> Option<&str> {
    let phrases = [
        "has no attribute",
        "(reading",
        "(setting",
        "read property",
        "set property",
        "Cannot invoke",
        "read field",
        "assign field",
        "virtual method",
        "interface method",
        "from field",
        "to field",
        "undefined method",
        "member function",
        "assign property",
        "(evaluating",
        "access property",
        "destructure property",
    ];
    // ArkTS does not quote the name: `Cannot read property x of undefined`.
    name_after(message.split(" of undefined").next()?.split(" of null").next()?, &phrases)
}

/// The variable, or the method whose result, the JVM says was null.
fn named_value(message: &str) -> Option<&str> {
    name_after(message, &["because the return value of", "because", "lateinit property"])
}
