//! The parts of a release name: `shop@1.2.3+45`, `1.2.3 (45)`, `v1.2.3-4-g3c1e9aa`.

/// Words that mark a version as other than the release of its number.
const PRERELEASES: &[&str] =
    &["a", "alpha", "b", "beta", "dev", "m", "nightly", "pre", "preview", "rc", "snapshot"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Release<'a> {
    /// What stands before the version.
    pub(super) package: &'a str,
    /// Without its build number, or empty.
    pub(super) version: &'a str,
    /// What may be a commit id.
    pub(super) commit: Option<&'a str>,
}

impl<'a> Release<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        let words = name.split(|character: char| !character.is_ascii_alphanumeric());
        let is_id =
            |word: &&str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = words.map(|word| word.strip_prefix('g').unwrap_or(word)).rfind(is_id);
        let Some(start) = version_start(name) else {
            return Self { package: name, version: "", commit };
        };
        let version = name[start..].split([' ', '+', '(', '/']).next().unwrap_or_default();
        let package =
            name[..start].trim_end_matches(['v', 'V']).trim_end_matches(['@', '-', '_', '/', ' ']);
        Self { package, version, commit }
    }

    /// Equal for `1.2`, `1.2.0` and `1_2_0`, and for `1.2rc1` and `1.2.0-rc.1`.
    pub(super) fn is_version(&self, other: &str) -> bool {
        !self.version.is_empty() && comparable(self.version) == comparable(other)
    }

    pub(super) fn is_prerelease(&self) -> bool {
        comparable(self.version).1.iter().any(|word| PRERELEASES.contains(&word.as_str()))
    }
}

/// The first digit that begins a word, or follows a `v` that does, and has more numbers after it.
pub(super) fn version_start(name: &str) -> Option<usize> {
    let digits = name.match_indices(|character: char| character.is_ascii_digit()).map(|(at, _)| at);
    digits.into_iter().find(|&at| {
        let before = name[..at].strip_suffix(['v', 'V']).unwrap_or(&name[..at]);
        let after = name[at..].trim_start_matches(|character: char| character.is_ascii_digit());
        let continues = after
            .strip_prefix(['.', '_'])
            .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
        !before.ends_with(|last: char| last.is_alphanumeric() || last == '.')
            && (continues || after.is_empty())
    })
}

fn comparable(version: &str) -> (Vec<u64>, Vec<String>) {
    let end = version
        .find(|character: char| !character.is_ascii_digit() && !matches!(character, '.' | '_'));
    let (numbers, rest) = version.split_at(end.unwrap_or(version.len()));
    let mut numbers: Vec<_> =
        numbers.split(['.', '_']).filter_map(|number| number.parse().ok()).collect();
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    let runs = rest.as_bytes().chunk_by(|left, right| {
        left.is_ascii_digit() == right.is_ascii_digit()
            && left.is_ascii_alphabetic() == right.is_ascii_alphabetic()
    });
    let words = runs
        .filter(|run| run[0].is_ascii_alphanumeric())
        .map(|run| String::from_utf8_lossy(run).to_lowercase());
    (numbers, words.filter(|word| !matches!(word.as_str(), "final" | "release" | "ga")).collect())
}

/// The same for `my-lib`, `my_lib` and `My.Lib`, and for `a/b`, `a::b` and `a\b`.
pub(super) fn normal(name: &str) -> String {
    let words =
        name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_release_names() {
        for (name, package, version, commit) in [
            ("com.shop.app@1.2.3+45", "com.shop.app", "1.2.3", None),
            ("1.2.3 (45)", "", "1.2.3", None),
            ("log4j-v2.17.1", "log4j", "2.17.1", None),
            (
                "v0.0.0-20240102030405-3c1e9aa5b7d1",
                "",
                "0.0.0-20240102030405-3c1e9aa5b7d1",
                Some("3c1e9aa5b7d1"),
            ),
            ("v1.2-4-g3c1e9aa", "", "1.2-4-g3c1e9aa", Some("3c1e9aa")),
        ] {
            assert_eq!(Release::parse(name), Release { package, version, commit });
        }
        assert!(Release::parse("1.2rc1").is_version("1.2.0-RC.1"));
        assert!(Release::parse("1.2.0").is_version("1_2"));
        assert!(!Release::parse("1.2.0").is_version("1.2.0-rc1"));
        assert!(!Release::parse("1.2").is_version("1.20"));
    }
}
