//! The qualified name in a Swift 5 symbol: module, enclosing types and member, without its signature.
//!
//! A mangled name is postfix: each identifier is followed by a letter that says what it names.
//! An identifier that starts with `0` reuses words of earlier ones, lettered in order.

pub(super) fn demangle(symbol: &str) -> Option<String> {
    let rest = symbol.trim_start_matches('_').strip_prefix("$s").filter(|rest| rest.is_ascii())?;
    let mut reader = Reader { rest, words: Vec::new() };
    let mut path = vec![reader.module()?];
    let mut has_member = false;
    while let Some(name) = reader.identifier() {
        // A private name is followed by a hash of its file and `LL`.
        let before = reader.rest;
        if !(reader.identifier().is_some() && reader.eat("LL")) {
            reader.rest = before;
        }
        if reader.eat("E") {
            continue;
        }
        path.push(name);
        if !["C", "V", "O", "P"].iter().any(|kind| reader.eat(kind)) {
            has_member = true;
            break;
        }
    }
    let is_closure = reader.rest.contains("fU");
    let ending = reader.rest.trim_end_matches("To").trim_end_matches('Z');
    match ending.get(ending.len().saturating_sub(2)..)? {
        "fC" | "fc" => {
            // What looked like a member was the label of the first argument.
            path.truncate(path.len() - usize::from(has_member));
            path.push("init".into());
        }
        "fD" | "fd" => path.push("deinit".into()),
        "vg" if has_member => path.push("getter".into()),
        "vs" if has_member => path.push("setter".into()),
        _ if has_member => {}
        _ => return None,
    }
    Some(format!("{}{}", if is_closure { "closure in " } else { "" }, path.join(".")))
}

struct Reader<'s> {
    rest: &'s str,
    words: Vec<&'s str>,
}

impl<'s> Reader<'s> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn module(&mut self) -> Option<String> {
        let known = [
            ("s", "Swift"),
            ("So", "__C"),
            ("Sa", "Swift.Array"),
            ("SS", "Swift.String"),
            ("SD", "Swift.Dictionary"),
        ];
        let known = known.into_iter().find(|(code, _)| self.eat(code));
        known.map(|(_, name)| name.to_owned()).or_else(|| self.identifier())
    }

    fn identifier(&mut self) -> Option<String> {
        if !self.eat("0") {
            return self.literal().map(str::to_owned);
        }
        let mut name = String::new();
        loop {
            let letter = self.rest.bytes().next()?;
            if !letter.is_ascii_alphabetic() {
                name.push_str(self.literal()?);
                continue;
            }
            self.rest = &self.rest[1..];
            name.push_str(self.words.get(usize::from(letter.to_ascii_lowercase() - b'a'))?);
            if letter.is_ascii_uppercase() {
                if !self.eat("0") {
                    name.push_str(self.literal()?);
                }
                return Some(name);
            }
        }
    }

    fn literal(&mut self) -> Option<&'s str> {
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        let (text, rest) =
            rest.split_at_checked(digits.parse().ok().filter(|length| *length > 0)?)?;
        self.rest = rest;
        for part in
            text.split('_').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))
        {
            let mut start = 0;
            for word in
                part.as_bytes().chunk_by(|a, b| a.is_ascii_uppercase() || !b.is_ascii_uppercase())
            {
                self.words
                    .extend(part.get(start..start + word.len()).filter(|word| word.len() >= 2));
                start += word.len();
            }
        }
        Some(text)
    }
}
