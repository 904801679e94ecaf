//! The types of C, C++ and Rust, reduced to the few shapes that matter for reading memory.

use gimli::AttributeValue;

use super::Entry;
use super::entry::MOST_HOPS;

#[derive(Clone, Copy)]
pub(crate) struct Type<'d>(pub(super) Entry<'d>);

#[derive(Clone, Copy)]
pub(crate) enum Shape<'d> {
    Integer {
        signed: bool,
    },
    Character,
    Boolean,
    Float,
    Enumeration,
    /// `None` points to `void`.
    Pointer(Option<Type<'d>>),
    Function,
    Record,
    /// The rows of an array of several dimensions are run together.
    Array {
        element: Type<'d>,
        count: Option<u64>,
    },
    Other,
}

#[derive(Clone)]
pub(crate) struct Member<'d> {
    /// Unset for a base class or an anonymous union.
    pub(crate) name: Option<String>,
    pub(crate) offset: u64,
    pub(crate) ty: Type<'d>,
    /// For a bit field, its first bit from `offset` and its width.
    pub(crate) bits: Option<(u64, u64)>,
}

impl<'d> Type<'d> {
    fn target(self) -> Option<Self> {
        self.0.reference(gimli::DW_AT_type).map(Self)
    }

    /// Without typedefs and qualifiers. `None` is `void`.
    fn plain(self) -> Option<Self> {
        let is_alias = |ty: &Self| {
            matches!(
                ty.0.tag(),
                gimli::DW_TAG_typedef
                    | gimli::DW_TAG_const_type
                    | gimli::DW_TAG_volatile_type
                    | gimli::DW_TAG_restrict_type
                    | gimli::DW_TAG_atomic_type
            )
        };
        std::iter::successors(Some(self), |ty| ty.target()).take(MOST_HOPS).find(|ty| !is_alias(ty))
    }

    /// The full type, where this unit saw only `struct name;`. Slow, so not for a walk over many.
    pub(crate) fn defined(self) -> Self {
        let declared = self.plain().filter(|ty| ty.0.attribute(gimli::DW_AT_declaration).is_some());
        declared.and_then(|ty| ty.0.debug.find_definition(&ty.0.name()?)).map_or(self, Self)
    }

    pub(crate) fn key(self) -> (usize, usize) {
        self.plain().unwrap_or(self).0.key()
    }

    pub(crate) fn is_rust(self) -> bool {
        self.0.is_rust()
    }

    pub(crate) fn is_reference(self) -> bool {
        self.plain().is_some_and(|ty| {
            matches!(ty.0.tag(), gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type)
        })
    }

    pub(crate) fn shape(self) -> Shape<'d> {
        let Some(ty) = self.plain() else { return Shape::Other };
        match ty.0.tag() {
            gimli::DW_TAG_base_type => match ty.0.attribute(gimli::DW_AT_encoding) {
                Some(AttributeValue::Encoding(encoding)) => match encoding {
                    gimli::DW_ATE_signed_char | gimli::DW_ATE_unsigned_char => Shape::Character,
                    gimli::DW_ATE_boolean => Shape::Boolean,
                    gimli::DW_ATE_float => Shape::Float,
                    other => Shape::Integer { signed: other == gimli::DW_ATE_signed },
                },
                _ => Shape::Other,
            },
            gimli::DW_TAG_enumeration_type => Shape::Enumeration,
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                Shape::Pointer(ty.target().filter(|target| target.plain().is_some()))
            }
            gimli::DW_TAG_subroutine_type => Shape::Function,
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                Shape::Record
            }
            gimli::DW_TAG_array_type => {
                let length = |range: Entry| {
                    range
                        .number(gimli::DW_AT_count)
                        .or_else(|| Some(range.number(gimli::DW_AT_upper_bound)?.wrapping_add(1)))
                };
                let count =
                    ty.0.children()
                        .try_fold(1u64, |count, range| count.checked_mul(length(range)?));
                ty.target().map_or(Shape::Other, |element| Shape::Array { element, count })
            }
            _ => Shape::Other,
        }
    }

    pub(crate) fn pointee(self) -> Option<Self> {
        if let Shape::Pointer(target) = self.shape() { target } else { None }
    }

    pub(crate) fn is_pointer(self) -> bool {
        matches!(self.shape(), Shape::Pointer(_))
    }

    pub(crate) fn is_record(self) -> bool {
        matches!(self.shape(), Shape::Record)
    }

    pub(crate) fn is_byte(self) -> bool {
        matches!(self.shape(), Shape::Character | Shape::Integer { .. }) && self.size() == Some(1)
    }

    pub(crate) fn is_buffer(self) -> bool {
        matches!(self.shape(), Shape::Array { element, .. } if element.is_byte())
    }

    pub(crate) fn size(self) -> Option<u64> {
        let (mut ty, mut copies) = (self, 1u64);
        for _ in 0..MOST_HOPS {
            ty = ty.plain()?;
            match (ty.0.number(gimli::DW_AT_byte_size), ty) {
                (Some(size), _) => return size.checked_mul(copies),
                (None, plain) => match plain.shape() {
                    Shape::Pointer(_) => {
                        return copies.checked_mul(ty.0.unit.unit.address_size().into());
                    }
                    Shape::Array { element, count } => {
                        (ty, copies) = (element, copies.checked_mul(count?)?)
                    }
                    _ => return None,
                },
            }
        }
        None
    }

    /// The name of the record or base type itself, by which units agree on it.
    pub(crate) fn plain_name(self) -> Option<String> {
        let aliases = std::iter::successors(Some(self), |ty| ty.target()).take(MOST_HOPS);
        let plain = self.plain()?;
        let aliases = aliases.take_while(|ty| ty.0.key() != plain.0.key());
        plain.0.name().or_else(|| aliases.filter_map(|alias| alias.0.name()).last())
    }

    /// As a declaration would spell it, without qualifiers.
    pub(crate) fn name(self) -> String {
        let mut suffix = String::new();
        for ty in std::iter::successors(Some(self), |ty| ty.target()).take(MOST_HOPS) {
            match (ty.0.tag(), ty.0.name()) {
                (gimli::DW_TAG_structure_type, Some(name)) if ty.0.unit.is_c() => {
                    return format!("struct {name}{suffix}");
                }
                (_, Some(name)) => return name + &suffix,
                (gimli::DW_TAG_pointer_type, _) => suffix = format!(" *{}", suffix.trim_start()),
                (gimli::DW_TAG_reference_type, _) => suffix.insert_str(0, " &"),
                (gimli::DW_TAG_array_type, _) => {
                    let count =
                        if let Shape::Array { count, .. } = ty.shape() { count } else { None };
                    suffix +=
                        &format!("[{}]", count.map(|count| count.to_string()).unwrap_or_default());
                }
                (gimli::DW_TAG_subroutine_type, _) => return format!("function{suffix}"),
                (
                    gimli::DW_TAG_structure_type
                    | gimli::DW_TAG_class_type
                    | gimli::DW_TAG_union_type,
                    _,
                ) => return format!("struct{suffix}"),
                _ => {}
            }
        }
        format!("void{suffix}")
    }

    /// A record's own fields and base classes.
    pub(crate) fn members(self) -> Vec<Member<'d>> {
        self.plain().into_iter().flat_map(|ty| ty.0.children()).filter_map(member).collect()
    }

    /// For a Rust enum, the variant that is selected; `read` takes an offset and a size.
    pub(crate) fn variant(self, read: impl Fn(u64, u64) -> Option<u64>) -> Option<Member<'d>> {
        let part =
            self.plain()?.0.children().find(|child| child.tag() == gimli::DW_TAG_variant_part)?;
        let tag = part.reference(gimli::DW_AT_discr).and_then(member);
        let tag = tag.and_then(|tag| read(tag.offset, tag.ty.size()?.min(8)));
        let with_tag = |tag| {
            let mut variants = part.children().filter(|child| child.tag() == gimli::DW_TAG_variant);
            variants.find(|variant| variant.number(gimli::DW_AT_discr_value) == tag)
        };
        with_tag(tag).or_else(|| with_tag(None))?.children().find_map(member)
    }

    pub(crate) fn enumerator(self, value: u64) -> Option<String> {
        let mask = u64::MAX >> (64 - 8 * self.size()?.clamp(1, 8));
        let is_it = |entry: &Entry| {
            entry.number(gimli::DW_AT_const_value).is_some_and(|own| own & mask == value)
        };
        self.plain()?.0.children().find(is_it)?.name()
    }
}

fn member(entry: Entry<'_>) -> Option<Member<'_>> {
    let is_field = matches!(entry.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance);
    // A static member is only declared here, and a virtual base has no fixed offset.
    if !is_field || entry.attribute(gimli::DW_AT_declaration).is_some() {
        return None;
    }
    let offset = match entry.attribute(gimli::DW_AT_data_member_location) {
        Some(location) => location.udata_value()?,
        None => 0,
    };
    let bit = entry.number(gimli::DW_AT_data_bit_offset);
    Some(Member {
        name: entry.name(),
        offset: bit.map_or(offset, |bit| bit / 8),
        ty: entry.value_type()?,
        bits: bit.map(|bit| bit % 8).zip(entry.number(gimli::DW_AT_bit_size)),
    })
}
