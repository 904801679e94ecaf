//! Takes a shell line apart on its syntax tree. A node of a kind not named here is not understood.

mod redirects;
mod values;
mod word;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tree_sitter::{Node, Parser};

pub(super) use self::word::{Word, expand_pattern};
use super::effect::{Effect, Kind};
use super::{Place, programs};

const MAX_LINE_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 200;
const MAX_NODES: usize = 50_000;

pub(super) fn effects(line: &str, place: &Place) -> Vec<Effect> {
    let folders = Folders::from([place.folder.clone()]);
    let mut judge = Judge {
        place,
        effects: Vec::new(),
        folders,
        variables: BTreeMap::new(),
        is_fed_files: false,
        depth: 0,
        nodes: 0,
    };
    judge.line(line);
    judge.effects
}

/// Every folder that the shell might be in, since a `cd` can fail or be skipped.
pub(super) type Folders = BTreeSet<PathBuf>;

/// What is known while a line is followed from left to right.
pub(super) struct Judge<'a> {
    pub(super) place: &'a Place,
    pub(super) effects: Vec<Effect>,
    pub(super) folders: Folders,
    /// The variables whose value is certain.
    pub(super) variables: BTreeMap<String, String>,
    /// Whether the `xargs` about to be judged reads a list of files that were judged already.
    pub(super) is_fed_files: bool,
    pub(super) depth: usize,
    nodes: usize,
}

impl Judge<'_> {
    /// Judges a line that a new shell reads.
    pub(super) fn line(&mut self, source: &str) {
        // The grammar takes these for blanks, and the shell for letters.
        let is_odd =
            |c: char| (c.is_control() || c.is_whitespace()) && !" \t\n".contains(c) && c.is_ascii();
        let mut parser = Parser::new();
        let is_ready = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let tree = (is_ready && source.len() <= MAX_LINE_BYTES)
            .then(|| parser.parse(source, None))
            .flatten();
        let Some(tree) = tree else {
            return self.note(Kind::Unknown, source, "is too long to judge");
        };
        if tree.root_node().has_error() || source.contains(is_odd) {
            self.note(Kind::Unknown, source, "is not shell syntax that the policy can read");
        }
        let outer = (self.folders.clone(), std::mem::take(&mut self.variables));
        Script { judge: self, source }.statement(tree.root_node(), &[]);
        (self.folders, self.variables) = outer;
    }

    pub(super) fn note(&mut self, kind: Kind, command: &str, what: &str) {
        self.effects.push(Effect::new(kind, command, what));
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.depth > MAX_DEPTH || self.nodes > MAX_NODES
    }

    fn only_folder(&self) -> Option<String> {
        self.folders.first().filter(|_| self.folders.len() == 1)?.to_str().map(str::to_owned)
    }
}

struct Script<'j, 'a> {
    judge: &'j mut Judge<'a>,
    source: &'j str,
}

impl<'j> Script<'j, '_> {
    /// Leaves in `folders` where the shell is if the statement succeeds, and returns where it is
    /// if it fails. The grammar hangs the `redirects` of a list's last command on the whole list.
    fn statement<'t>(&mut self, node: Node<'t>, redirects: &[Node<'t>]) -> Folders {
        self.deeper(node, |script| script.statement_within_depth(node, redirects))
            .unwrap_or_default()
    }

    fn statement_within_depth<'t>(&mut self, node: Node<'t>, redirects: &[Node<'t>]) -> Folders {
        let parts = children(node);
        match (node.kind(), &*parts) {
            ("command", _) => return self.command(node, redirects),
            ("list", [left, .., right]) => return self.list(node, *left, *right, redirects),
            ("redirected_statement", [body, own @ ..])
                if node.child_by_field_name("body") == Some(*body) =>
            {
                return self.statement(*body, &[own, redirects].concat());
            }
            ("pipeline", [first @ .., last]) => {
                for (part, next) in first.iter().zip(&parts[1..]) {
                    self.apart(*part, &[]);
                    self.judge.is_fed_files = self.lists_files(*part)
                        && self.text(*next).starts_with("xargs ")
                        && !self.source[next.start_byte()..].contains('<');
                }
                self.apart(*last, redirects);
                return self.judge.folders.clone();
            }
            _ => {}
        }
        self.redirect_all(node, redirects);
        match node.kind() {
            "comment" => {}
            "redirected_statement" => self.redirect_all(node, &parts),
            "program" | "negated_command" | "do_group" => self.sequence(&parts),
            "compound_statement" if self.text(node).starts_with('{') => self.sequence(&parts),
            "subshell" => self.subshell(node),
            "if_statement" | "elif_clause" | "else_clause" | "case_item" => self.branches(node),
            "case_statement" => {
                self.words(&field(node, "value"));
                self.branches(node);
            }
            "while_statement" => self.repeated(node, &parts),
            "for_statement" => self.each(node),
            "test_command" => self.test(node),
            "variable_assignment" => self.assign(node),
            "variable_assignments" => parts.iter().for_each(|part| self.assign(*part)),
            "declaration_command" | "unset_command" => self.declare(node),
            _ => {
                self.not_understood(node);
                // What it holds may still earn a denial.
                let is_statement = |part: &&Node<'_>| {
                    part.kind().ends_with("statement")
                        || ["command", "list", "pipeline"].contains(&part.kind())
                };
                parts.iter().filter(is_statement).for_each(|part| self.apart(*part, &[]));
            }
        }
        self.judge.folders.clone()
    }

    fn command<'t>(&mut self, node: Node<'t>, redirects: &[Node<'t>]) -> Folders {
        let mut nodes = Vec::new();
        for part in node.children(&mut node.walk()).chain(redirects.iter().copied()) {
            match part.kind() {
                "variable_assignment" => self.assign(part),
                "subshell" => self.not_understood(node),
                kind if kind.ends_with("_redirect") => nodes.extend(self.redirect(part)),
                _ => nodes.push(part),
            }
        }
        let words = self.words(&nodes);
        let failed = programs::judge(self.judge, &words);
        redirects.iter().for_each(|redirect| self.after_here_document(*redirect));
        failed
    }

    fn list<'t>(
        &mut self,
        node: Node<'t>,
        left: Node<'t>,
        right: Node<'t>,
        redirects: &[Node<'t>],
    ) -> Folders {
        let mut other = self.statement(left, &[]);
        let is_or = node.children(&mut node.walk()).any(|part| part.kind() == "||");
        if is_or && !other.is_empty() {
            std::mem::swap(&mut other, &mut self.judge.folders);
        }
        let mut failed = self.statement(right, redirects);
        if is_or { &mut self.judge.folders } else { &mut failed }.extend(other);
        failed
    }

    fn sequence(&mut self, statements: &[Node<'_>]) {
        for statement in statements {
            if statement.next_sibling().is_some_and(|next| next.kind() == "&") {
                self.apart(*statement, &[]);
            } else {
                let failed = self.statement(*statement, &[]);
                self.judge.folders.extend(failed);
            }
        }
    }

    /// A statement in a process of its own, whose `cd` ends with it.
    fn apart<'t>(&mut self, node: Node<'t>, redirects: &[Node<'t>]) {
        let before = (self.judge.folders.clone(), self.judge.variables.clone());
        self.statement(node, redirects);
        (self.judge.folders, self.judge.variables) = before;
    }

    fn lists_files(&self, node: Node<'_>) -> bool {
        let text = self.text(node);
        let is_plain = node.kind() == "command"
            && !["printf", "-exec", "-ok", "--format", "env", "\\"]
                .iter()
                .any(|it| text.replace(['\'', '"'], "").contains(it));
        is_plain
            && ["find ", "git ls-files", "rg --files"].iter().any(|lister| text.starts_with(lister))
    }

    fn subshell(&mut self, node: Node<'_>) {
        let before = self.judge.folders.clone();
        let (redirects, statements): (Vec<_>, Vec<_>) =
            children(node).into_iter().partition(|part| part.kind() == "file_redirect");
        self.redirect_all(node, &redirects);
        self.sequence(&statements);
        self.judge.folders = before;
    }

    fn substitution(&mut self, node: Node<'_>) {
        // Between backquotes the shell removes a level of backslashes, and the grammar does not.
        if self.text(node).starts_with('`') && self.text(node).contains('\\') {
            self.not_understood(node);
        }
        self.subshell(node);
    }

    /// Any of the statements may be skipped.
    fn branches(&mut self, node: Node<'_>) {
        let patterns = field(node, "value");
        if node.kind() == "case_item" {
            self.words(&patterns);
        }
        for part in children(node).into_iter().filter(|part| !patterns.contains(part)) {
            let before = self.judge.folders.clone();
            self.sequence(&[part]);
            self.judge.folders.extend(before);
        }
    }

    fn repeated(&mut self, node: Node<'_>, statements: &[Node<'_>]) {
        let before = self.judge.folders.clone();
        self.sequence(statements);
        if self.judge.folders != before {
            self.judge.note(Kind::Unknown, self.text(node), "changes folder in a loop");
        }
    }

    fn each(&mut self, node: Node<'_>) {
        let name = field(node, "variable").first().map_or("", |name| self.text(*name));
        let (values, body) = (self.words(&field(node, "value")), field(node, "body"));
        programs::judge_variable(self.judge, self.text(node), name, None);
        for value in values.iter().map(Word::known).chain(values.is_empty().then_some(None)) {
            self.judge.variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
            self.repeated(node, &body);
            self.judge.variables.remove(name);
        }
    }

    /// `[ … ]` and `[[ … ]]` only look, so all that matters is what their words run.
    fn test(&mut self, node: Node<'_>) {
        let is_bash = self.text(node).starts_with("[[");
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            for part in node.children(&mut node.walk()) {
                match (part.kind(), self.text(part)) {
                    // In single brackets these are a redirection and the end of the command.
                    (">" | "<" | ">>" | "&&" | "||" | "|" | "&", _) if !is_bash => {
                        self.not_understood(node)
                    }
                    // These evaluate their operands' text, which can run commands.
                    (_, "-v" | "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge") if is_bash => {
                        self.not_understood(node)
                    }
                    (_, "-v") => self.not_understood(node),
                    (kind, _) if kind.ends_with("_expression") && kind != "brace_expression" => {
                        pending.push(part)
                    }
                    _ if part.is_named() => drop(self.words(&[part])),
                    _ => {}
                }
            }
        }
    }

    fn assign(&mut self, node: Node<'_>) {
        let Some(name) =
            node.child_by_field_name("name").filter(|name| name.kind() == "variable_name")
        else {
            return self.not_understood(node);
        };
        let (text, name) = (self.text(node), self.text(name));
        let value = node
            .child_by_field_name("value")
            .map_or(Some(String::new()), |value| self.value(value));
        programs::judge_variable(self.judge, text, name, value.as_deref());
        let is_certain =
            node.parent().is_some_and(|parent| parent.kind() == "program") && !text.contains("+=");
        self.judge
            .variables
            .extend(value.filter(|_| is_certain).map(|value| (name.to_owned(), value)));
    }

    fn declare(&mut self, node: Node<'_>) {
        let (text, parts) = (self.text(node), children(node));
        if parts.is_empty() || !(text.starts_with("export") || text.starts_with("unset")) {
            self.not_understood(node);
        }
        for part in parts {
            match part.kind() {
                "variable_assignment" => self.assign(part),
                "variable_name" => {
                    programs::judge_variable(self.judge, text, self.text(part), Some(""))
                }
                _ => self.not_understood(node),
            }
        }
    }

    fn deeper<T>(&mut self, node: Node<'_>, look: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.judge.nodes += 1;
        if self.judge.is_too_deep() {
            self.judge.note(
                Kind::Unknown,
                self.text(node).lines().next()?,
                "is too large or too deeply nested to judge",
            );
            return None;
        }
        self.judge.depth += 1;
        let result = look(self);
        self.judge.depth -= 1;
        Some(result)
    }

    fn not_understood(&mut self, node: Node<'_>) {
        self.judge.note(
            Kind::Unknown,
            self.text(node),
            "is shell syntax that the policy does not follow",
        );
    }

    fn text(&self, node: Node<'_>) -> &'j str {
        self.source.get(node.byte_range()).unwrap_or_default().trim_start()
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}
