//! Where credentials are kept. The policy denies these, and the sandbox leaves them out.

use std::path::Path;

const FOLDERS: &[&str] =
    &[".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store", "Keychains", "keyrings"];

const FILES: &[&str] = &[
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    ".credentials.json",
    "credentials.json",
    "credentials.toml",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "kubeconfig",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
    "service-account.json",
];

const EXTENSIONS: &[&str] = &["env", "jks", "key", "keystore", "p12", "pem", "pfx", "tfstate"];

const ENDINGS: &[&str] = &[
    ".docker/config.json",
    ".m2/settings.xml",
    ".cargo/credentials",
    "gh/hosts.yml",
    "etc/shadow",
];

const TEMPLATES: &[&str] = &["example", "sample", "template", "dist", "defaults", "test"];

const SECRET_WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "credential",
    "api_key",
    "apikey",
    "access_key",
    "private_key",
    "_auth",
];

pub(crate) fn is_credential(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    FILES.contains(&&*name)
        // `.env` is also a common name for a Python virtual environment.
        || (EXTENSIONS.contains(&extension) && !path.is_dir())
        || (name.starts_with(".env.") && !TEMPLATES.contains(&extension))
        || path.iter().any(|part| FOLDERS.iter().any(|folder| part == *folder))
        || ENDINGS.iter().any(|ending| ending.ends_with(&*name) && path.ends_with(ending))
}

/// Whether a variable or a setting is called what secrets are called.
pub(crate) fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// The text without the `user:password@` of its URLs.
pub(crate) fn without_logins(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let host_end = piece.find(['/', ' ', '\n', '"', '<']).unwrap_or(piece.len());
        clean.push_str("://");
        clean.push_str(&piece[piece[..host_end].rfind('@').map_or(0, |at| at + 1)..]);
    }
    clean
}

/// A file of `key = value` lines without its secrets.
pub(crate) fn without_secret_lines(text: &str) -> String {
    let is_secret = |line: &str| line.rsplit_once('=').is_some_and(|(key, _)| names_a_secret(key));
    without_logins(&text.split_inclusive('\n').filter(|line| !is_secret(line)).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_keep_their_mirror_and_lose_their_secrets() {
        let settings = "registry=https://ann:pw@mirror.test/a@b\n//mirror.test/:_authToken=abc==\n";
        assert_eq!(without_secret_lines(settings), "registry=https://mirror.test/a@b\n");
    }
}
