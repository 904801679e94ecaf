//! Whose code a frame is.

mod names;

use whodunit_case::{Frame, Report};

use self::names::*;
use crate::Knowledge;
use crate::scan::Scan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Where corruption surfaces, never where it starts.
    Allocator,
    /// The language's runtime, the C library, and the path from a failure to its signal.
    Runtime,
    /// The system's frameworks, and dependencies.
    Library,
    Application,
}

/// Tells roles from names, the team's knowledge, and the repositories where there are any.
pub struct Roles<'a> {
    knowledge: &'a Knowledge,
    /// The application's own package, such as `com.shop`.
    package: Option<String>,
    in_repository: &'a dyn Fn(&Frame) -> Option<bool>,
}

impl<'a> Roles<'a> {
    pub fn new(report: &Report, knowledge: &'a Knowledge) -> Self {
        let parts: Vec<&str> =
            report.process.name.as_deref().unwrap_or_default().split('.').collect();
        let package = (parts.len() > 2 && parts[1] != "android")
            .then(|| format!("{}.{}.", parts[0], parts[1]));
        Self { knowledge, package, in_repository: &|_| None }
    }

    /// `in_repository` says whether a frame's file is in a repository, if it can tell.
    pub fn with_repositories(self, in_repository: &'a dyn Fn(&Frame) -> Option<bool>) -> Self {
        Self { in_repository, ..self }
    }

    pub fn knowledge(&self) -> &'a Knowledge {
        self.knowledge
    }

    pub fn of(&self, frame: &Frame) -> Role {
        let function = frame.function.as_deref().unwrap_or_default();
        if self.knowledge.excuses(frame).is_some() || function.contains_any(SYNTHETIC) {
            return Role::Runtime;
        }
        if self.knowledge.own.iter().any(|own| own.matches_frame(frame)) {
            return Role::Application;
        }
        let by_name = role_by_name(frame);
        let in_package = self.package.as_ref().is_some_and(|package| function.starts_with(package));
        match (by_name, (self.in_repository)(frame), frame.in_app) {
            // A C project may well have its own `abort` or `malloc` wrapper.
            (Role::Allocator, ..) => by_name,
            (_, Some(true), _) => Role::Application,
            (Role::Runtime, ..) => by_name,
            (_, None, Some(true)) => Role::Application,
            _ if in_package => Role::Application,
            (_, Some(false), _) | (_, _, Some(false)) => Role::Library,
            // With the team's own modules named, whatever else there is belongs to someone else.
            _ if !self.knowledge.own.is_empty() => Role::Library,
            _ => by_name,
        }
    }

    pub fn first_non_runtime<'f>(&self, frames: &'f [Frame]) -> Option<&'f Frame> {
        frames.iter().find(|frame| matches!(self.of(frame), Role::Library | Role::Application))
    }

    pub fn first_application<'f>(&self, frames: &'f [Frame]) -> Option<&'f Frame> {
        frames.iter().find(|frame| self.of(frame) == Role::Application)
    }

    /// The frame to name when a sentence has room for one.
    pub fn most_telling<'f>(&self, frames: &'f [Frame]) -> Option<&'f Frame> {
        self.first_application(frames).or_else(|| self.first_non_runtime(frames)).or(frames.first())
    }
}

/// A function's name without parameters, symbol version, or glibc's internal prefixes.
pub(crate) fn bare_name(frame: &Frame) -> &str {
    let name = frame.function.as_deref().unwrap_or_default();
    let name = name.strip_prefix("__GI_").or(name.strip_prefix("__interceptor_")).unwrap_or(name);
    name.split(['(', '@']).next().unwrap_or(name)
}

fn role_by_name(frame: &Frame) -> Role {
    let name = bare_name(frame);
    let module = frame.module.as_deref().unwrap_or_default();
    let module_name = frame.module_name().unwrap_or_default();
    let file = frame.file.as_deref().unwrap_or_default().replace('\\', "/");
    // Native names such as `free` and `raise` are ordinary method names in other languages.
    let is_native = frame.address.is_some()
        || frame.module_offset.is_some()
        || file.ends_with(".c")
        || file.is_empty()
        || !module.is_empty() && file.ends_with("pp");
    if is_native
        && (ALLOCATOR_FUNCTIONS.contains(&name) || name.starts_with_any(ALLOCATOR_PREFIXES))
        || module_name.starts_with_any(ALLOCATOR_MODULES)
    {
        return Role::Allocator;
    }
    let is_dependency = file.contains_any(DEPENDENCY_FOLDERS);
    let is_go_library = file.ends_with(".go")
        && name.split(['/', '.']).next().is_some_and(|package| GO_PACKAGES.contains(&package));
    if is_native
        && (RUNTIME_FUNCTIONS.contains(&name) || name.starts_with_any(RUNTIME_NATIVE_PREFIXES))
        || name.trim_start_matches('<').starts_with_any(RUNTIME_PREFIXES)
        || module_name.starts_with_any(RUNTIME_MODULES)
        || !is_dependency
            && (file.starts_with_any(RUNTIME_FILE_PREFIXES) || file.contains_any(RUNTIME_FOLDERS))
        || name.is_empty() && module.is_empty() && file.is_empty()
    {
        return Role::Runtime;
    }
    let is_system_module = module.trim_start_matches("/root").starts_with_any(SYSTEM_FOLDERS)
        && !module.contains("bin/")
        || module.contains_any(&["/RuntimeRoot/", "/System/Library/", "\\Windows\\"])
        || module_name.starts_with_any(SYSTEM_MODULES);
    // A JavaScript built-in such as `Array.map` has a name and nothing else.
    let is_builtin = name.starts_with_any(&[
        "Array.",
        "Promise.",
        "JSON.",
        "new Promise",
        "Function.",
        "Generator.",
    ]) && file.is_empty();
    if is_dependency
        || is_go_library
        || is_system_module
        || is_builtin
        || name.starts_with_any(LIBRARY_PREFIXES)
    {
        return Role::Library;
    }
    Role::Application
}
