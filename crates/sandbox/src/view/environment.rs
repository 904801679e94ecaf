//! The variables that a command gets. None passes unless it is named here.

use std::collections::BTreeMap;
use std::path::Path;

use super::Layout;
use crate::credentials::without_logins;
use crate::{Host, Network};

const PASSED: &[&str] = &[
    "PATH",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "USER",
    "LOGNAME",
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "RUST_BACKTRACE",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "PYTHONPATH",
    "NODE_PATH",
    "CLASSPATH",
    "GOFLAGS",
    "GOTOOLCHAIN",
    "CGO_ENABLED",
    "RBENV_VERSION",
];

pub(super) const CERTIFICATES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "GIT_SSL_CAINFO",
];

/// How to reach registries. An installation gets these, without any login in them.
const ROUTES: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "GOPROXY",
    "GOSUMDB",
    "PIP_INDEX_URL",
    "UV_INDEX_URL",
    "NPM_CONFIG_REGISTRY",
];

/// With these, tools use their caches instead of waiting for a network that is not there.
const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("UV_OFFLINE", "1"),
    ("npm_config_update_notifier", "false"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
];

pub(crate) struct Environment {
    always: BTreeMap<String, String>,
    online: Vec<(String, String)>,
}

impl Environment {
    pub(super) fn clean(host: &Host, layout: &Layout) -> Self {
        let pass = |name: &&str| {
            Some((name.to_string(), layout.inside_text(&without_logins(host.variable(name)?))))
        };
        let mut environment = Self {
            always: PASSED.iter().filter_map(pass).collect(),
            online: CERTIFICATES.iter().chain(ROUTES).filter_map(pass).collect(),
        };
        environment.always.entry("PATH".into()).or_insert("/usr/local/bin:/usr/bin:/bin".into());
        environment.set("TERM", "dumb");
        environment.set("GIT_OPTIONAL_LOCKS", "0");
        environment.set("GIT_CONFIG_NOSYSTEM", "1");
        // The checkout may belong to another user, which git would take for an attack.
        environment.set("GIT_CONFIG_PARAMETERS", "'safe.directory'='*'");
        let (home, temporary) = match layout.has_mounts() {
            true => (layout.real_home.clone(), "/tmp".into()),
            false => (layout.home(), layout.temporary()),
        };
        environment.set_path("HOME", &home);
        environment.set_path("TMPDIR", &temporary);
        // Maven otherwise ignores what it cached from a repository that only the real settings name.
        let mut maven = "-Daether.enhancedLocalRepository.trackingFilename=_sandbox".to_owned();
        // The JVM takes neither folder from the environment.
        if layout.has_mounts() {
            maven += &format!(" -Duser.home={}", home.display());
        } else {
            let (home, temporary) = (home.display(), temporary.display());
            let java =
                format!("'-Duser.home={home}' '-Djava.io.tmpdir={temporary}' -XX:-UsePerfData");
            environment.set("JAVA_TOOL_OPTIONS", &java);
        }
        environment.set("MAVEN_OPTS", &maven);
        environment
    }

    pub(super) fn home(&self) -> &Path {
        Path::new(&self.always["HOME"])
    }

    fn set(&mut self, name: &str, value: &str) {
        self.always.insert(name.to_owned(), value.to_owned());
    }

    pub(super) fn set_path(&mut self, name: &str, path: &Path) {
        self.set(name, &path.to_string_lossy());
    }

    pub(super) fn append_path(&mut self, name: &str, path: &Path) {
        let list = self.always.entry(name.to_owned()).or_default();
        list.push_str(if list.is_empty() { "" } else { ":" });
        list.push_str(&path.to_string_lossy());
    }

    pub(crate) fn variables(&self, network: Network) -> Vec<(&str, &str)> {
        let always = self.always.iter().map(|(name, value)| (&**name, &**value));
        match network {
            Network::OwnLoopback => always.chain(OFFLINE.iter().copied()).collect(),
            Network::Host => {
                always.chain(self.online.iter().map(|(name, value)| (&**name, &**value))).collect()
            }
        }
    }
}
