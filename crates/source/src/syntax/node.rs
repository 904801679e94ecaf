//! A syntax node that carries its text.

use super::Span;

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    raw: tree_sitter::Node<'t>,
    source: &'t str,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<'t> Node<'t> {
    pub(super) fn root(tree: &'t tree_sitter::Tree, source: &'t str) -> Self {
        Self { raw: tree.root_node(), source }
    }

    fn with(self, raw: tree_sitter::Node<'t>) -> Self {
        Self { raw, ..self }
    }

    pub(super) fn kind(self) -> &'t str {
        self.raw.kind()
    }

    pub(super) fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    pub(super) fn text(self) -> &'t str {
        self.source.get(self.raw.byte_range()).unwrap_or_default()
    }

    /// The text of a string literal, without its quotes.
    pub(super) fn unquoted(self) -> &'t str {
        self.text().trim_matches(['"', '\'', '`', '<', '>'])
    }

    pub(super) fn span(self) -> Span {
        Span { start: self.raw.start_byte() as u32, end: self.raw.end_byte() as u32 }
    }

    pub(super) fn line(self) -> u32 {
        self.raw.start_position().row as u32 + 1
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.with(raw))
    }

    /// The named nodes of a field that repeats.
    pub(super) fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.raw.walk();
        let found = self.raw.children_by_field_name(name, &mut cursor);
        found.filter(|raw| raw.is_named()).map(|raw| self.with(raw)).collect()
    }

    /// The named children, without comments.
    pub(super) fn children(self) -> Vec<Self> {
        if self.raw.named_child_count() == 0 {
            return Vec::new();
        }
        let mut cursor = self.raw.walk();
        let named = self.raw.named_children(&mut cursor);
        named.filter(|raw| !raw.is_extra() || raw.is_error()).map(|raw| self.with(raw)).collect()
    }

    pub(super) fn children_of(self, kinds: &[&str]) -> Vec<Self> {
        let mut children = self.children();
        children.retain(|child| child.is(kinds));
        children
    }

    pub(super) fn child_of(self, kinds: &[&str]) -> Option<Self> {
        self.children().into_iter().find(|child| child.is(kinds))
    }

    pub(super) fn first(self) -> Option<Self> {
        self.children().first().copied()
    }

    pub(super) fn last(self) -> Option<Self> {
        self.children().pop()
    }

    /// Whether a keyword or punctuation mark is among the direct children.
    pub(super) fn has(self, token: &str) -> bool {
        self.raw.children(&mut self.raw.walk()).any(|raw| raw.kind() == token)
    }

    /// The first named child after a keyword or punctuation mark.
    pub(super) fn after(self, token: &str) -> Option<Self> {
        let mut cursor = self.raw.walk();
        let mut rest = self.raw.children(&mut cursor).skip_while(|raw| raw.kind() != token).skip(1);
        rest.find(|raw| raw.is_named() && !raw.is_extra()).map(|raw| self.with(raw))
    }

    /// The outermost nodes of some kinds at or below this one.
    pub(super) fn descendants_of(self, kinds: &[&str]) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            if node.is(kinds) {
                found.push(node);
            } else {
                pending.extend(node.children().into_iter().rev());
            }
        }
        found
    }

    /// The text between two children, which is how an operator is found in every grammar.
    pub(super) fn between(self, left: Self, right: Self) -> &'t str {
        self.source.get(left.raw.end_byte()..right.raw.start_byte()).unwrap_or_default().trim()
    }
}

/// The children of a node that may be missing.
pub(super) fn children(node: Option<Node<'_>>) -> Vec<Node<'_>> {
    node.map(Node::children).unwrap_or_default()
}
