use crate::dwarf::{Shape, Storage};
use crate::value::Value;

/// Where a value came from, as far back as the code shows.
#[derive(Clone, Default)]
pub(crate) struct Origin<'p> {
    pub(crate) value: Option<u64>,
    /// The variable or field that held it.
    pub(crate) name: Option<Value<'p>>,
    /// What it points into.
    pub(crate) target: Option<Target<'p>>,
    /// The instruction that this step speaks of.
    pub(crate) site: u64,
    pub(crate) step: Step<'p>,
}

#[derive(Clone, Default)]
pub(crate) enum Step<'p> {
    #[default]
    Unknown,
    Constant,
    Copied(Box<Origin<'p>>),
    /// An argument, from the caller's side.
    Passed(Box<Origin<'p>>),
    /// Read back from the frame's own stack slot, where `stored` was put.
    Reloaded {
        slot: Option<u64>,
        stored: Box<Origin<'p>>,
    },
    /// `is_fresh` when no call came between the load and the use, so memory is as it was read.
    Loaded {
        from: Box<Origin<'p>>,
        is_fresh: bool,
    },
    Offset {
        base: Box<Origin<'p>>,
        index: Option<Box<Origin<'p>>>,
    },
    Returned(String),
}

/// A position in a typed object.
#[derive(Clone)]
pub(crate) struct Target<'p> {
    pub(crate) object: Value<'p>,
    pub(crate) offset: u64,
    /// The index, where one is added whose effect `offset` does not include.
    pub(crate) index: Option<String>,
}

impl<'p> Origin<'p> {
    /// The same pointer at an earlier moment, perhaps before an offset was added.
    fn earlier(&self) -> Option<&Self> {
        match &self.step {
            Step::Copied(earlier) | Step::Passed(earlier) => Some(earlier),
            Step::Reloaded { stored: earlier, .. } | Step::Offset { base: earlier, .. } => {
                Some(earlier)
            }
            Step::Unknown | Step::Constant | Step::Loaded { .. } | Step::Returned(_) => None,
        }
    }

    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |origin| origin.earlier())
    }

    /// Where the lineage starts.
    pub(crate) fn source(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    /// The pointer that an address was computed from.
    pub(crate) fn pointer(&self) -> &Self {
        let is_pointer = |origin: &&Self| origin.own_name().is_some();
        let last_known = || self.lineage().filter(|origin| origin.value.is_some()).last();
        self.lineage().find(is_pointer).or_else(last_known).unwrap_or(self)
    }

    /// The address from which the value was loaded.
    pub(crate) fn holder(&self) -> Option<(&Self, bool)> {
        match &self.source().step {
            Step::Loaded { from, is_fresh } => Some((from, *is_fresh)),
            _ => None,
        }
    }

    /// The name that this very step has in the application's source.
    pub(crate) fn own_name(&self) -> Option<&Value<'p>> {
        self.name.as_ref().filter(|name| !name.is_foreign)
    }

    /// The first name in the lineage, preferring the application's.
    pub(crate) fn best_name(&self) -> Option<&Value<'p>> {
        self.lineage().filter_map(|origin| origin.name.as_ref()).min_by_key(|name| name.is_foreign)
    }

    pub(crate) fn expression(&self) -> Option<String> {
        self.best_name().map(Value::expression)
    }

    /// The index that was added to a pointer on the way.
    pub(crate) fn index(&self) -> Option<&Self> {
        self.lineage().find_map(|origin| match &origin.step {
            Step::Offset { index, .. } => index.as_deref(),
            _ => None,
        })
    }

    /// The field or element that this address is the address of.
    pub(crate) fn addressed(&self) -> Option<Value<'p>> {
        let mut part = self.target.as_ref()?.path().pop()?.0;
        part.storage = self.value.map_or(Storage::Missing, Storage::Memory);
        Some(part)
    }
}

impl<'p> Target<'p> {
    pub(crate) fn path(&self) -> Vec<(Value<'p>, u64)> {
        let index = self.index.as_deref();
        let Some(size) = self.object.ty.size().filter(|size| (1..1 << 62).contains(size)) else {
            return self.object.path_to(self.offset, index);
        };
        let is_array = |(part, _): &(Value, u64)| matches!(part.ty.shape(), Shape::Array { .. });
        let within = self.object.path_to(self.offset, index);
        if within.iter().any(is_array) || self.offset < size && index.is_none() {
            return within;
        }
        // Past the object's end, or indexed with no array in it: the pointer walks a row of them.
        let (offset, size) = (self.offset as i64, size as i64);
        let position = offset.div_euclid(size);
        let neighbour =
            self.object.neighbour(position as u64, index.unwrap_or(&position.to_string()));
        neighbour.path_to(offset.rem_euclid(size) as u64, None)
    }
}
