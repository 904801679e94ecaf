use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Address, is_default};

/// One call on a stack. Stacks are innermost first, whatever order the format prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Qualified as the platform prints it: `com.shop.Cart.total`, `cart::total`.
    pub function: Option<String>,
    /// The binary, jar or package that holds the code.
    pub module: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub column: Option<u32>,
    /// The program counter in the process.
    #[serde(skip_serializing_if = "is_default")]
    pub address: Option<Address>,
    /// The program counter relative to the module's load address.
    #[serde(skip_serializing_if = "is_default")]
    pub module_offset: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub build_id: Option<String>,
    /// The line of source, where the report quotes it.
    #[serde(skip_serializing_if = "is_default")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub variables: Vec<Variable>,
    /// Whether this is the application's code, where the report itself says so.
    #[serde(skip_serializing_if = "is_default")]
    pub in_app: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub inlined: bool,
    /// How many more times the report says this frame follows itself.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: u32,
    /// How the frame was found, where whodunit unwound the stack itself.
    #[serde(skip_serializing_if = "is_default")]
    pub unwound: Option<Unwound>,
}

/// An argument or local, with its value as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// The ways to find a frame, most reliable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unwound {
    Context,
    SignalFrame,
    Cfi,
    /// It had left the stack, and was inferred from the jump that replaced it.
    TailCall,
    ReturnAddress,
    FramePointer,
    Scan,
}

impl Frame {
    /// The last component of the file's path, on any platform.
    pub fn file_name(&self) -> Option<&str> {
        self.file.as_deref().map(last_component)
    }

    /// The last component of the module's path, on any platform.
    pub fn module_name(&self) -> Option<&str> {
        self.module.as_deref().map(last_component)
    }
}

fn last_component(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `price_of (cart.c:42)`, or the best that is known.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (self.file_name(), self.line, self.module_name(), self.module_offset) {
            (Some(file), Some(line), ..) => Some(format!("{file}:{line}")),
            (Some(file), ..) => Some(file.to_owned()),
            (_, _, Some(module), Some(offset)) if self.function.is_none() => {
                Some(format!("{module}+{offset}"))
            }
            (_, _, module, _) => module.map(str::to_owned),
        };
        match (&self.function, place, self.address) {
            (Some(function), Some(place), _) => write!(f, "{function} ({place})"),
            (Some(function), None, _) => f.write_str(function),
            (None, Some(place), _) => f.write_str(&place),
            (None, None, Some(address)) => write!(f, "{address}"),
            (None, None, None) => f.write_str("an unknown frame"),
        }
    }
}
