//! Redirections and here-documents.

use tree_sitter::Node;

use super::{Script, children, field};
use crate::policy::paths::Use;
use crate::policy::programs::Call;

impl Script<'_, '_> {
    /// The redirections of something that is not a simple command, and so takes no arguments.
    pub(super) fn redirect_all(&mut self, owner: Node<'_>, redirects: &[Node<'_>]) {
        for redirect in redirects {
            if !self.redirect(*redirect).is_empty() {
                self.not_understood(owner);
            }
            self.after_here_document(*redirect);
        }
    }

    /// Returns the command's own arguments, which the grammar puts inside a redirection before them.
    pub(super) fn redirect<'t>(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        match node.kind() {
            "file_redirect" => self.file(node),
            "herestring_redirect" => {
                let words: Vec<_> = children(node)
                    .into_iter()
                    .filter(|part| part.kind() != "file_descriptor")
                    .collect();
                self.words(&words);
                Vec::new()
            }
            "heredoc_redirect" => self.here_document(node),
            _ => {
                self.not_understood(node);
                Vec::new()
            }
        }
    }

    fn file<'t>(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        let operator = node
            .children(&mut node.walk())
            .find(|part| !part.is_named())
            .map_or("", |part| part.kind());
        let mut target = field(node, "destination");
        if operator.ends_with('-') {
            return target;
        }
        let arguments = target.split_off(target.len().min(1));
        let (text, words) = (self.text(node), self.words(&target));
        if target.first().zip(arguments.first()).is_some_and(|(target, next)| {
            !self.source[target.end_byte()..].starts_with([' ', '\t']) && next.is_named()
        }) {
            self.not_understood(node);
        }
        for word in &words {
            let is_descriptor =
                operator.ends_with('&') && word.known().is_some_and(|it| it.parse::<u8>().is_ok());
            if !is_descriptor {
                Call::of_text(self.judge, text)
                    .touch(word, if operator == "<" { Use::Read } else { Use::Write });
            }
        }
        arguments
    }

    fn here_document<'t>(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        let parts = children(node);
        let part = |kind| parts.iter().find(|part| part.kind() == kind).copied();
        let is_literal =
            part("heredoc_start").is_some_and(|start| self.text(start).contains(['\'', '"', '\\']));
        if let Some(body) = part("heredoc_body").filter(|_| !is_literal) {
            let mut start = body.start_byte();
            for expansion in
                children(body).into_iter().filter(|part| part.kind() != "heredoc_content")
            {
                self.plain(
                    node,
                    self.source.get(start..expansion.start_byte()).unwrap_or_default(),
                );
                self.words(&[expansion]);
                start = expansion.end_byte();
            }
            self.plain(node, self.source.get(start..body.end_byte()).unwrap_or_default());
        }
        // The grammar ends a document at a line that merely starts with its mark, or is indented.
        if let Some(end) = part("heredoc_end") {
            let (before, after) = (
                &self.source[..end.end_byte() - self.text(end).len()],
                &self.source[end.end_byte()..],
            );
            let before = if self.text(node).starts_with("<<-") {
                before.trim_end_matches('\t')
            } else {
                before
            };
            if !before.ends_with('\n') || !(after.is_empty() || after.starts_with('\n')) {
                self.not_understood(node);
            }
        }
        let mut arguments = field(node, "argument");
        arguments.extend(
            field(node, "redirect").into_iter().flat_map(|redirect| self.redirect(redirect)),
        );
        arguments
    }

    /// The grammar puts the rest of the line inside the here-document: `cat <<EOF | sh`.
    pub(super) fn after_here_document(&mut self, node: Node<'_>) {
        let pipelines = children(node).into_iter().filter(|part| part.kind() == "pipeline");
        for rest in pipelines.chain(field(node, "right")) {
            let before = self.judge.folders.clone();
            // Only the last command of that pipeline is apart from the list that may follow it.
            self.sequence(&if rest.kind() == "pipeline" { children(rest) } else { vec![rest] });
            self.judge.folders.extend(before);
        }
    }
}
