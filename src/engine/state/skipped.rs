//! Finds fields that serde skips, which a restore would lose.
//!
//! A state type is deserialized from made-up values, which shows the type of each struct within it and
//! of each field that is read. A struct that is larger than those fields, or has spare bit patterns
//! that none of them has, holds another field. A small number that fits where padding would be cannot
//! be seen so, nor can a field of an enum's variant. `state!` therefore refuses the attribute itself.

use std::any::type_name;

use serde::de::value::{Error, U32Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

/// Past this depth, lists are empty and options are `None`, so that a recursive type ends.
const DEEP: usize = 8;
const TOO_DEEP: usize = 32;

/// The name of a struct within `T` that has such a field.
pub(super) fn find<T: DeserializeOwned>() -> Option<&'static str> {
    let mut probe = Probe { variant: 0, most_variants: 1, depth: 0, found: None };
    while probe.variant < probe.most_variants && probe.found.is_none() {
        // A type may refuse the values, and then shows no more.
        _ = T::deserialize(&mut probe);
        probe.variant += 1;
    }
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
        is_in_attribute = starts_with(text, b"serde(") || is_in_attribute && *first != b')';
        if is_in_attribute && matches!(first, b'(' | b' ' | b'\n') && starts_with(rest, b"skip") {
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

/// A deserializer that makes up its values.
struct Probe {
    /// Which variant of each enum it gives, counted round and round.
    variant: usize,
    most_variants: usize,
    depth: usize,
    found: Option<&'static str>,
}

impl Probe {
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == TOO_DEEP {
            return Err(de::Error::custom("the type has no end"));
        }
        self.depth += 1;
        let output = work(self);
        self.depth -= 1;
        output
    }

    fn items(&mut self, left: usize) -> Items<'_> {
        Items { probe: self, left, layouts: Vec::new() }
    }

    fn list_length(&self) -> usize {
        usize::from(self.depth < DEEP)
    }

    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut fields = self.items(count);
        let value = visitor.visit_seq(&mut fields)?;
        // A visitor that is written by hand may build its struct from anything.
        let is_derived = type_name::<V>().contains("::__Visitor");
        if is_derived && !Layout::of::<V::Value>().is_made_of(&fields.layouts) {
            self.found = self.found.or(Some(type_name::<V::Value>()));
        }
        Ok(value)
    }
}

/// The items of a list or a map, or the fields of a struct.
struct Items<'a> {
    probe: &'a mut Probe,
    left: usize,
    layouts: Vec<Layout>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.layouts.push(Layout::of::<S::Value>());
        self.probe.deeper(|probe| seed.deserialize(probe)).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.probe.deeper(|probe| seed.deserialize(probe))
    }
}

/// The variant of an enum with this number.
struct Variant<'a>(&'a mut Probe, u32);

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(U32Deserializer::new(self.1))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.0.deeper(|probe| seed.deserialize(probe))
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.0.items(count))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        self.tuple_variant(fields.len(), visitor)
    }
}

type Names = &'static [&'static str];

/// Defines methods of a deserializer, each from its arguments and its body.
macro_rules! methods {
    ($probe:ident, $visitor:ident: $($name:ident($($argument:tt: $kind:ty),*) => $body:expr;)*) => {$(
        fn $name<V: Visitor<'de>>($probe, $($argument: $kind,)* $visitor: V) -> Result<V::Value, Error> {
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = Error;

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 identifier ignored_any
    }

    methods! { self, visitor:
        deserialize_any() => visitor.visit_u8(1);
        deserialize_bool() => visitor.visit_bool(false);
        deserialize_char() => visitor.visit_char('1');
        deserialize_str() => visitor.visit_str("1");
        deserialize_string() => visitor.visit_str("1");
        deserialize_bytes() => visitor.visit_bytes(&[]);
        deserialize_byte_buf() => visitor.visit_bytes(&[]);
        deserialize_unit() => visitor.visit_unit();
        deserialize_unit_struct(_: &'static str) => visitor.visit_unit();
        deserialize_option() => match self.list_length() {
            0 => visitor.visit_none(),
            _ => self.deeper(|probe| visitor.visit_some(probe)),
        };
        deserialize_newtype_struct(_: &'static str) => self.deeper(|probe| visitor.visit_newtype_struct(probe));
        deserialize_seq() => visitor.visit_seq(self.items(self.list_length()));
        deserialize_map() => visitor.visit_map(self.items(self.list_length()));
        deserialize_tuple(count: usize) => visitor.visit_seq(self.items(count));
        deserialize_tuple_struct(_: &'static str, count: usize) => self.fields(count, visitor);
        deserialize_struct(_: &'static str, fields: Names) => self.fields(fields.len(), visitor);
        deserialize_enum(_: &'static str, variants: Names) => {
            self.most_variants = self.most_variants.max(variants.len());
            let number = self.variant * self.list_length() % variants.len().max(1);
            visitor.visit_enum(Variant(self, number as u32))
        };
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' layouts matter")]
mod tests {
    use std::collections::{BTreeMap, HashSet};
    use std::num::NonZeroU8;
    use std::ops::RangeInclusive;
    use std::time::Duration;

    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    struct Skips<Kept, Skipped: Default> {
        kept: Kept,
        small: u8,
        #[serde(skip)]
        skipped: Skipped,
    }

    #[derive(Deserialize)]
    enum Tree<T> {
        Bare,
        Fork(Box<Tree<T>>, Option<Box<Tree<T>>>),
        Leaf { value: T },
    }

    #[derive(Deserialize)]
    #[repr(C)]
    struct Padded(u8, u64, u8);

    #[derive(Deserialize)]
    #[repr(align(64))]
    struct Whole {
        #[serde(alias = "truth")]
        flag: bool,
        text: (String, char),
        others: (NonZeroU8, f32, i128, glam::DVec2, Duration, RangeInclusive<u8>),
        lists: (HashSet<u8>, [Padded; 3], Tree<()>),
    }

    #[test]
    fn a_skipped_field_is_found_however_deep_it_lies() {
        type Bad = Skips<u32, bool>;
        let found = [
            find::<Bad>(),
            find::<Skips<u32, u32>>(),
            find::<Skips<bool, u8>>(),
            find::<Skips<String, Vec<u8>>>(),
            find::<(Whole, Vec<Option<Box<Bad>>>)>(),
            find::<BTreeMap<String, Tree<Bad>>>(),
        ];
        for (place, name) in found.into_iter().enumerate() {
            assert!(name.is_some_and(|name| name.contains("::Skips<")), "{place}");
        }
    }

    #[test]
    fn types_that_save_every_field_pass() {
        assert_eq!(find::<Tree<Whole>>(), None);
        assert_eq!(find::<Skips<u64, ()>>(), None);
    }

    #[test]
    fn only_the_attribute_is_refused_in_a_definition() {
        assert!(skips_a_field(stringify!({ a: u8, #[serde(skip)] b: u8 })));
        assert!(skips_a_field(stringify!(
            (#[serde(default, skip_serializing)]
            u8)
        )));
        assert!(!skips_a_field(stringify!({ #[serde(rename = "skip")] a: u8, skips: u8 })));
    }
}
