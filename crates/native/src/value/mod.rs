//! Typed values in the dump, each with the source expression that reaches it.

mod expression;
mod render;
mod scope;
mod walk;

pub(crate) use self::expression::evaluate;
pub(crate) use self::render::quoted;
pub(crate) use self::scope::{Scope, global_at};
pub(crate) use self::walk::Reachable;
use crate::dwarf::{Member, Shape, Storage, Type};
use crate::process::Process;
use crate::raw::Fields;

const MOST_NESTING: usize = 24;

#[derive(Clone)]
pub(crate) struct Value<'p> {
    pub(crate) ty: Type<'p>,
    pub(crate) storage: Storage,
    text: String,
    /// Whether this is what `text` points to, rather than `text` itself.
    is_pointee: bool,
    /// Whether it is reached from a variable of a library, whose name means little to the reader.
    pub(crate) is_foreign: bool,
}

impl<'p> Value<'p> {
    pub(crate) fn new(text: String, ty: Type<'p>, storage: Storage) -> Self {
        Self { ty, storage, text, is_pointee: false, is_foreign: false }
    }

    /// `item->product`, `*item` or `items[2]`.
    pub(crate) fn expression(&self) -> String {
        format!("{}{}", if self.is_pointee { "*" } else { "" }, self.text)
    }

    /// Orders the names of one value: the application's first, and a typed pointer before `void *`.
    pub(crate) fn vagueness(&self) -> (bool, bool) {
        (self.is_foreign, matches!(self.ty.shape(), Shape::Pointer(None)))
    }

    pub(crate) fn address(&self) -> Option<u64> {
        if let Storage::Memory(address) = self.storage { Some(address) } else { None }
    }

    fn bytes<'b>(&'b self, process: &'b Process) -> Option<&'b [u8]> {
        match &self.storage {
            Storage::Memory(address) => process.bytes(*address),
            Storage::Bytes(bytes) => Some(bytes),
            Storage::Register(_) | Storage::Missing => None,
        }
    }

    pub(crate) fn uint(&self, process: &Process) -> Option<u64> {
        self.bytes(process)?.uint_at(0, self.ty.size()? as usize)
    }

    fn part(&self, text: String, ty: Type<'p>, offset: u64) -> Self {
        let storage = match &self.storage {
            Storage::Memory(address) => Storage::Memory(address.wrapping_add(offset)),
            Storage::Bytes(bytes) if offset < bytes.len() as u64 => {
                Storage::Bytes(bytes[offset as usize..].to_vec())
            }
            _ => Storage::Missing,
        };
        Self { is_foreign: self.is_foreign, ..Self::new(text, ty, storage) }
    }

    pub(crate) fn member(&self, member: &Member<'p>) -> Self {
        let Some(name) = member.name.as_ref().filter(|name| !self.is_internal(name)) else {
            return Self {
                is_pointee: self.is_pointee,
                ..self.part(self.text.clone(), member.ty, member.offset)
            };
        };
        let separator = if self.is_pointee { "->" } else { "." };
        let name = if name.starts_with("_vptr") { "vptr" } else { name };
        let name = name.strip_prefix("__").filter(|_| self.ty.is_rust()).unwrap_or(name);
        self.part(format!("{}{separator}{name}", self.text), member.ty, member.offset)
    }

    /// Nobody writes `owner._M_t._M_head_impl->id` or `items.buf.ptr.pointer`.
    fn is_internal(&self, field: &str) -> bool {
        const RUST_WRAPPERS: [&str; 18] = [
            "NonNull<",
            "Unique<",
            "Vec<",
            "RawVec",
            "Box<",
            "ArcInner<",
            "Arc<",
            "RcInner<",
            "Rc<",
            "UnsafeCell<",
            "Cell<",
            "RefCell<",
            "Mutex",
            "RwLock",
            "Atomic",
            "Some",
            "Option<",
            "String",
        ];
        if !self.ty.is_rust() {
            return field.starts_with("_M_") || field.starts_with("__");
        }
        let is_wrapper =
            |name: String| RUST_WRAPPERS.iter().any(|wrapper| name.starts_with(wrapper));
        field == "data_ptr" || self.ty.plain_name().is_some_and(is_wrapper)
    }

    /// The element of an array at `position`, which the expression shows as `index`.
    pub(crate) fn element(&self, element: Type<'p>, position: u64, index: &str) -> Self {
        let text =
            if self.is_pointee { format!("({})", self.expression()) } else { self.text.clone() };
        self.part(
            format!("{text}[{index}]"),
            element,
            position.wrapping_mul(element.size().unwrap_or(0)),
        )
    }

    /// What this pointer points to, given its value.
    pub(crate) fn pointee_at(&self, address: Option<u64>) -> Option<Self> {
        Some(Self {
            ty: self.ty.pointee()?,
            storage: address.map_or(Storage::Missing, Storage::Memory),
            text: if self.is_pointee {
                format!("({})", self.expression())
            } else {
                self.text.clone()
            },
            is_pointee: !self.ty.is_reference() && !self.ty.is_rust(),
            is_foreign: self.is_foreign,
        })
    }

    pub(crate) fn pointee(&self, process: &Process) -> Option<Self> {
        self.pointee_at(Some(process.arch().untagged(self.uint(process)?)))
    }

    /// Treats a pointee as the first of many.
    pub(crate) fn neighbour(&self, position: u64, index: &str) -> Self {
        Self { is_pointee: false, ..self.clone() }.element(self.ty, position, index)
    }

    /// This value, then each part within it that holds the byte at `offset`, with the offset that
    /// is left. `index` names the position in the first array on the way.
    pub(crate) fn path_to(&self, mut offset: u64, mut index: Option<&str>) -> Vec<(Self, u64)> {
        let mut path = vec![(self.clone(), offset)];
        while let Some((value, _)) = path.last().filter(|_| path.len() < MOST_NESTING) {
            let inner = match value.ty.shape() {
                Shape::Record => {
                    let holds = |m: &Member| {
                        offset
                            .checked_sub(m.offset)
                            .is_some_and(|rest| m.ty.size().is_none_or(|size| rest < size))
                    };
                    let mut members = value.ty.members();
                    members.extend(value.ty.variant(|_, _| None));
                    // An empty base class shares its offset with the first real field.
                    let is_empty = |m: &Member| m.name.is_none() && m.ty.size() == Some(1);
                    let Some(member) = members.into_iter().filter(holds).min_by_key(is_empty)
                    else {
                        break;
                    };
                    offset -= member.offset;
                    value.member(&member)
                }
                Shape::Array { element, .. } => {
                    let Some(size) = element.size().filter(|size| *size > 0) else { break };
                    let position = offset / size;
                    offset %= size;
                    value.element(element, position, index.take().unwrap_or(&position.to_string()))
                }
                _ => break,
            };
            path.push((inner, offset));
        }
        path
    }

    /// The smallest part that holds the byte at `offset`.
    pub(crate) fn part_at(&self, offset: u64) -> Self {
        self.path_to(offset, None).pop().map_or_else(|| self.clone(), |(part, _)| part)
    }

    pub(crate) fn contains(&self, address: u64) -> bool {
        let extent = self.address().zip(self.ty.size());
        extent.is_some_and(|(start, size)| address.wrapping_sub(start) < size)
    }
}
