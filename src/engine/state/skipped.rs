//! Finds fields that serde skips, which a restore would lose.
//!
//! A saved value is read again, which shows the type of each struct within it and of each field that
//! is read. A struct that is larger than those fields, or has spare bit patterns that none of them
//! has, holds another field. A small one that fits where padding would be cannot be seen so, nor can a
//! field of an enum's variant. `state!` therefore refuses the attribute itself.

use std::any::type_name;

use postcard::Error;
use postcard::de_flavors::Slice;
use serde::Deserialize;
use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use smallvec::SmallVec;

/// Of the agents' values of one type, so many are looked at.
pub(super) const MOST_VALUES: usize = 64;

/// The name of a struct within a saved `T` that has such a field.
pub(super) fn find<T: DeserializeOwned>(bytes: &[u8]) -> Option<&'static str> {
    let mut probe = Probe { bytes: postcard::Deserializer::from_bytes(bytes), found: None };
    // A value that cannot be read is reported when it is restored.
    _ = T::deserialize(&mut probe);
    probe.found
}

/// Whether the text of a type's definition has serde skip something. It is for `state!`.
#[doc(hidden)]
pub const fn skips_a_field(definition: &str) -> bool {
    const fn starts_with(text: &[u8], word: &[u8]) -> bool {
        match (text, word) {
            ([one, text @ ..], [other, word @ ..]) => *one == *other && starts_with(text, word),
            _ => word.is_empty(),
        }
    }
    let mut text = definition.as_bytes();
    let mut is_in_attribute = false;
    while let [first, rest @ ..] = text {
        let is_a_gap = matches!(first, b'(' | b',' | b' ' | b'\n');
        let opens_one = starts_with(text, b"serde(") || starts_with(text, b"serde (");
        is_in_attribute = opens_one || is_in_attribute && *first != b']';
        if is_in_attribute && is_a_gap && starts_with(rest, b"skip") {
            return true;
        }
        text = rest;
    }
    false
}

#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    alignment: usize,
    /// Whether some bit pattern is no value, as with a `bool`.
    has_niche: bool,
}

impl Layout {
    fn of<T>() -> Self {
        let has_niche = size_of::<Option<T>>() == size_of::<T>();
        Self { size: size_of::<T>(), alignment: align_of::<T>(), has_niche }
    }

    /// Whether a struct could have no other fields than these, in Rust's layout or in C's.
    fn is_made_of(self, fields: &[Self]) -> bool {
        let packed: usize = fields.iter().map(|field| field.size).sum();
        let in_order = fields
            .iter()
            .fold(0, |end: usize, field| end.next_multiple_of(field.alignment) + field.size);
        let fits = self.size <= packed.next_multiple_of(self.alignment)
            || self.size == in_order.next_multiple_of(self.alignment);
        fits && (!self.has_niche || fields.iter().any(|field| field.has_niche))
    }
}

/// Reads postcard's bytes, and measures each struct on the way.
struct Probe<'de> {
    bytes: postcard::Deserializer<'de, Slice<'de>>,
    found: Option<&'static str>,
}

impl<'de> Probe<'de> {
    fn items(&mut self, left: usize) -> Items<'_, 'de> {
        Items { probe: self, left, layouts: None }
    }

    /// The items of a list or a map, whose length comes first.
    fn counted_items(&mut self) -> Result<Items<'_, 'de>, Error> {
        let length = usize::deserialize(&mut self.bytes)?;
        Ok(self.items(length))
    }

    fn fields<V: Visitor<'de>>(&mut self, count: usize, visitor: V) -> Result<V::Value, Error> {
        let mut fields = Items { layouts: Some(SmallVec::new()), ..self.items(count) };
        let value = visitor.visit_seq(&mut fields)?;
        let is_whole = Layout::of::<V::Value>().is_made_of(&fields.layouts.unwrap_or_default());
        // Any other visitor may build its struct from anything.
        let is_derived =
            || [" for ", "::__Visitor"].iter().all(|part| type_name::<V>().contains(part));
        // What the engine's own types skip does not outlast a system.
        let name = type_name::<V::Value>();
        if !is_whole && is_derived() && !name.starts_with("spinney::network") {
            self.found = self.found.or(Some(name));
        }
        Ok(value)
    }
}

/// The items of a list or a map, or the fields of a struct.
struct Items<'a, 'de> {
    probe: &'a mut Probe<'de>,
    left: usize,
    /// Those of the fields so far, if it is a struct.
    layouts: Option<SmallVec<[Layout; 8]>>,
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        if let Some(layouts) = &mut self.layouts {
            layouts.push(Layout::of::<S::Value>());
        }
        seed.deserialize(&mut *self.probe).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.probe)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Probe<'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let number = U32Deserializer::<Error>::new(u32::deserialize(&mut self.bytes)?);
        Ok((seed.deserialize(number)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Probe<'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.items(count))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        self.tuple_variant(fields.len(), visitor)
    }
}

type Name = &'static str;
type Names = &'static [Name];

/// Defines methods of a deserializer: those that postcard answers, and then each other from its body.
macro_rules! methods {
    ($($plain:ident)*; $probe:ident, $visitor:ident: $($name:ident($($argument:tt: $kind:ty),*) => $body:expr;)*) => {
        $(fn $plain<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.bytes.$plain(visitor)
        })*
        $(fn $name<V: Visitor<'de>>($probe, $($argument: $kind,)* $visitor: V) -> Result<V::Value, Error> {
            $body
        })*
    };
}

impl<'de> Deserializer<'de> for &mut Probe<'de> {
    type Error = Error;

    methods! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 deserialize_bool deserialize_char deserialize_unit
        deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf
        deserialize_any deserialize_identifier deserialize_ignored_any;

        self, visitor:
        deserialize_option() => match bool::deserialize(&mut self.bytes)? {
            true => visitor.visit_some(self),
            false => visitor.visit_none(),
        };
        deserialize_seq() => visitor.visit_seq(self.counted_items()?);
        deserialize_map() => visitor.visit_map(self.counted_items()?);
        deserialize_tuple(count: usize) => visitor.visit_seq(self.items(count));
        deserialize_unit_struct(_: Name) => visitor.visit_unit();
        deserialize_newtype_struct(_: Name) => visitor.visit_newtype_struct(self);
        deserialize_tuple_struct(_: Name, count: usize) => self.fields(count, visitor);
        deserialize_struct(_: Name, fields: Names) => self.fields(fields.len(), visitor);
        deserialize_enum(_: Name, _: Names) => visitor.visit_enum(self);
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use serde::Serialize;

    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Skips<Kept, Skipped: Default> {
        kept: Kept,
        small: u8,
        #[serde(skip)]
        skipped: Skipped,
    }

    #[derive(Serialize, Deserialize)]
    enum Tree<T> {
        Bare,
        Fork(Box<Tree<T>>, Option<Box<Tree<T>>>),
        Leaf { value: T },
    }

    #[derive(Default, Serialize, Deserialize)]
    #[repr(C)]
    struct Padded(u8, u64, u8);

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Duration")]
    struct Split {
        #[serde(getter = "Duration::as_secs")]
        seconds: u64,
        #[serde(getter = "Duration::subsec_nanos")]
        nanoseconds: u32,
    }

    impl From<Split> for Duration {
        fn from(split: Split) -> Self {
            Self::new(split.seconds, split.nanoseconds)
        }
    }

    #[derive(Default, Serialize, Deserialize)]
    #[repr(align(64))]
    struct Whole {
        #[serde(alias = "truth")]
        flag: bool,
        #[serde(with = "Split")]
        time: Duration,
        others: (String, char, f32, i128, glam::DVec2, Duration, [Padded; 3]),
    }

    fn find_in<T: Serialize + DeserializeOwned>(value: T) -> Option<&'static str> {
        find::<T>(&postcard::to_stdvec(&value).unwrap())
    }

    fn tree<T>(value: T) -> Tree<T> {
        Tree::Fork(Box::new(Tree::Bare), Some(Box::new(Tree::Leaf { value })))
    }

    #[test]
    fn a_skipped_field_is_found_however_deep_it_lies() {
        let bad = Skips::<u32, bool>::default;
        let found = [
            find_in(bad()),
            find_in(Skips::<u32, u32>::default()),
            find_in(Skips::<bool, u8>::default()),
            find_in(Skips::<String, Vec<u8>>::default()),
            find_in((Whole::default(), vec![None, Some(Box::new(bad()))])),
            find_in(BTreeMap::from([("key".to_owned(), tree(bad()))])),
        ];
        for (place, name) in found.into_iter().enumerate() {
            assert!(name.is_some_and(|name| name.contains("::Skips<")), "{place}");
        }
    }

    #[test]
    fn types_that_save_every_field_pass() {
        assert_eq!(find_in(tree(Whole::default())), None);
        assert_eq!(find_in(Skips::<u64, ()>::default()), None);
    }

    #[test]
    fn only_the_attribute_is_refused_in_a_definition() {
        for skip in ["skip", "default,skip", "rename(serialize = \"b\"), skip_serializing"] {
            assert!(skips_a_field(&format!("{{ a: u8, #[serde({skip})] b: u8 }}")), "{skip}");
        }
        assert!(!skips_a_field(stringify!({ #[serde(rename = "skip")] a: u8, skips: u8 })));
    }
}
