//! Reads a type as it is written, in any of the languages.

/// What a written type comes to, once pointers, qualifiers and null are set aside.
#[derive(Debug, PartialEq)]
pub(super) struct Written<'t> {
    /// `["pkg", "Type"]`. Empty for an array or a map literal type.
    pub path: Vec<&'t str>,
    /// The last type argument, which for a container is what it holds.
    pub item: Option<&'t str>,
}

const QUALIFIERS: &[&str] = &[
    "const ",
    "mut ",
    "dyn ",
    "impl ",
    "struct ",
    "enum ",
    "union ",
    "class ",
    "typename ",
    "inout ",
    "some ",
    "any ",
    "nullable ",
    "nonnull ",
    "__kindof ",
    "readonly ",
    "volatile ",
];

/// Types through which members are reached as if they were not there.
const TRANSPARENT: &[&str] = &[
    "Box",
    "Rc",
    "Arc",
    "Pin",
    "Ref",
    "RefMut",
    "MutexGuard",
    "unique_ptr",
    "shared_ptr",
    "sp",
    "sptr",
    "RefPtr",
    "scoped_refptr",
    "Promise",
    "Task",
    "ValueTask",
    "Awaitable",
    "Readonly",
    "Partial",
    "Final",
    "ClassVar",
    "Annotated",
    "Nullable",
];

/// Types that say nothing about the value.
const VAGUE: &[&str] = &[
    "var",
    "auto",
    "any",
    "Any",
    "AnyObject",
    "object",
    "Object",
    "id",
    "dynamic",
    "unknown",
    "mixed",
    "void",
    "interface",
];

/// Gives `None` where the text does not name one type.
pub(super) fn read(mut text: &str) -> Option<Written<'_>> {
    loop {
        let mut options =
            split(text, '|').filter(|part| !matches!(*part, "None" | "null" | "undefined"));
        text = options.next().filter(|_| options.next().is_none())?;
        let bare = text.trim_matches([' ', '"', '&', '*', '?', '!', '^']);
        let bare = QUALIFIERS.iter().find_map(|word| bare.strip_prefix(word)).unwrap_or(bare);
        let bare = match bare.strip_prefix('\'') {
            Some(rest) => rest
                .strip_suffix('\'')
                .or(rest.split_once(' ').map(|(_, rest)| rest))
                .unwrap_or(rest),
            None => bare,
        };
        if bare != text {
            text = bare;
            continue;
        }
        if let Some(item) = element(text) {
            return Some(Written { path: Vec::new(), item: Some(item) });
        }
        let open = text.find(['<', '[', '(', '{', ' ']).unwrap_or(text.len());
        let path: Vec<_> =
            text[..open].split(['.', ':', '\\']).filter(|part| !part.is_empty()).collect();
        let name = *path.last()?;
        let arguments =
            text[open..].strip_prefix(['<', '[']).and_then(|rest| rest.strip_suffix(['>', ']']));
        let mut arguments =
            split(arguments.unwrap_or_default(), ',').filter(|part| !part.is_empty());
        let is_optional = name == "Optional" && text[open..].starts_with('[');
        match arguments.next() {
            Some(inner) if is_optional || TRANSPARENT.contains(&name) => text = inner,
            _ if VAGUE.contains(&name) || name == "Union" => return None,
            first if name == "Result" => return Some(Written { path, item: first }),
            first => return Some(Written { path, item: arguments.last().or(first) }),
        }
    }
}

/// The item type of `T[]`, `[]T`, `[T]`, `[K: T]` and `map[K]T`.
fn element(text: &str) -> Option<&str> {
    if let Some(item) = text.strip_suffix("[]") {
        return Some(item);
    }
    let inner = text.strip_prefix("map").unwrap_or(text).strip_prefix('[')?;
    match inner.strip_suffix(']') {
        Some(inside) => inside.split(';').next()?.rsplit(": ").next(),
        None => Some(inner.split_once(']')?.1),
    }
}

/// Splits at a separator that is outside all brackets.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = text.split(move |c| {
        match c {
            '<' | '[' | '(' | '{' => depth += 1,
            '>' | ']' | ')' | '}' => depth -= 1,
            _ => {}
        }
        c == separator && depth == 0
    });
    parts.map(str::trim)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_type_whose_members_a_value_has() {
        for (text, path, item) in [
            ("const struct item *", "item", None),
            ("&'a mut Box<dyn shop::Priced>", "shop.Priced", None),
            ("Optional['Cart']", "Cart", None),
            ("Cart | undefined", "Cart", None),
            ("?\\Shop\\Cart", "Shop.Cart", None),
            ("Map<String, List<Item>>", "Map", Some("List<Item>")),
            ("Result<Cart, Error>", "Result", Some("Cart")),
            ("map[string]*shop.Item", "", Some("*shop.Item")),
            ("[String: Item]", "", Some("Item")),
        ] {
            let written = super::read(text).unwrap();
            assert_eq!((written.path.join(".").as_str(), written.item), (path, item), "{text}");
        }
        for text in ["Cart | Item", "auto", "", "(Int) -> Cart"] {
            assert_eq!(super::read(text), None, "{text}");
        }
    }
}
