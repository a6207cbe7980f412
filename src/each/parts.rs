//! What a rule may ask for of an agent.

#![expect(unsafe_code, reason = "the kernel of every loop reads columns by row")]

use std::ptr::NonNull;

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::prelude::*;
use bevy_ecs::query::IterQueryData;

use crate::base::{SeenLate, prefetch};

/// Gives the first value in a component's column, if there is one.
pub type FindColumn<'a> = dyn FnMut(ComponentId) -> Option<NonNull<u8>> + 'a;

/// What [`Each`](crate::each::Each) can hand to a rule: `&T`, `&mut T`, `Entity`, or an `Option` or a tuple
/// of those.
#[diagnostic::on_unimplemented(
    message = "`Each` cannot hand `{Self}` to a rule",
    note = "it takes `&T`, `&mut T`, `Entity`, or an `Option` or a tuple of those; a filter such as `With<T>` goes second"
)]
pub trait Parts: IterQueryData + Sealed {
    /// What a rule is handed: these parts, borrowed for its turn.
    type Lent<'a>;

    /// What a rule sees of another agent: these parts, but only to read.
    type Seen<'a>;

    #[doc(hidden)]
    type Columns: Copy;

    #[doc(hidden)]
    const HAS_ENTITY: bool = false;

    #[doc(hidden)]
    fn columns(state: &Self::State, find: &mut FindColumn) -> Option<Self::Columns>;

    /// # Safety
    ///
    /// The columns have that row, and nothing writes to it during `'a`.
    #[doc(hidden)]
    unsafe fn see<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Seen<'a>;

    /// # Safety
    ///
    /// The columns have that row, and nothing else uses it during `'a`.
    #[doc(hidden)]
    unsafe fn lend<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Lent<'a>;

    /// Prefetches a row's values.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_columns: Self::Columns, _row: usize) {}
}

pub trait Sealed: SeenLate {}

macro_rules! reference {
    ($([&$($mutable:ident)?] where T: $bound:path),*) => {$(
        impl<T: $bound> Sealed for &$($mutable)? T {}

        impl<T: $bound> Parts for &$($mutable)? T {
            type Lent<'a> = &'a $($mutable)? T;
            type Seen<'a> = &'a T;
            type Columns = NonNull<T>;

            fn columns(&id: &ComponentId, find: &mut FindColumn) -> Option<NonNull<T>> {
                find(id).map(NonNull::cast)
            }

            #[inline(always)]
            unsafe fn see<'a>(column: NonNull<T>, _: Entity, row: usize) -> &'a T {
                // SAFETY: as the caller says.
                unsafe { column.add(row).as_ref() }
            }

            #[inline(always)]
            unsafe fn lend<'a>(column: NonNull<T>, _: Entity, row: usize) -> Self::Lent<'a> {
                // SAFETY: as the caller says.
                unsafe { &$($mutable)? *column.add(row).as_ptr() }
            }

            #[inline(always)]
            fn prefetch(column: NonNull<T>, row: usize) {
                if size_of::<T>() > 0 {
                    prefetch(column.as_ptr().wrapping_add(row));
                }
            }
        }
    )*};
}

reference!([&] where T: Component, [&mut] where T: Component<Mutability = Mutable>);

impl Sealed for Entity {}

impl Parts for Entity {
    type Lent<'a> = Entity;
    type Seen<'a> = Entity;
    type Columns = ();
    const HAS_ENTITY: bool = true;

    fn columns((): &(), _: &mut FindColumn) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn see<'a>((): (), entity: Entity, _: usize) -> Self::Seen<'a> {
        entity
    }

    #[inline(always)]
    unsafe fn lend<'a>((): (), entity: Entity, _: usize) -> Self::Lent<'a> {
        entity
    }
}

impl<P: Parts> Sealed for Option<P> {}

impl<P: Parts> Parts for Option<P> {
    type Lent<'a> = Option<P::Lent<'a>>;
    type Seen<'a> = Option<P::Seen<'a>>;
    type Columns = Option<P::Columns>;
    const HAS_ENTITY: bool = P::HAS_ENTITY;

    fn columns(state: &P::State, find: &mut FindColumn) -> Option<Self::Columns> {
        Some(P::columns(state, find))
    }

    #[inline(always)]
    unsafe fn see<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Seen<'a> {
        // SAFETY: as the caller says.
        columns.map(|columns| unsafe { P::see(columns, entity, row) })
    }

    #[inline(always)]
    unsafe fn lend<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Lent<'a> {
        // SAFETY: as the caller says.
        columns.map(|columns| unsafe { P::lend(columns, entity, row) })
    }
}

impl Sealed for () {}

impl Parts for () {
    type Lent<'a> = ();
    type Seen<'a> = ();
    type Columns = ();

    fn columns((): &(), _: &mut FindColumn) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn see<'a>((): (), _: Entity, _: usize) -> Self::Seen<'a> {}

    #[inline(always)]
    unsafe fn lend<'a>((): (), _: Entity, _: usize) -> Self::Lent<'a> {}
}

macro_rules! tuples {
    ($(($($part:ident $place:tt),*))*) => {$(
        impl<$($part: Parts),*> Sealed for ($($part,)*) {}

        impl<$($part: Parts),*> Parts for ($($part,)*) {
            type Lent<'a> = ($($part::Lent<'a>,)*);
            type Seen<'a> = ($($part::Seen<'a>,)*);
            type Columns = ($($part::Columns,)*);
            const HAS_ENTITY: bool = $($part::HAS_ENTITY)||*;

            fn columns(state: &Self::State, find: &mut FindColumn) -> Option<Self::Columns> {
                Some(($($part::columns(&state.$place, find)?,)*))
            }

            #[inline(always)]
            unsafe fn see<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Seen<'a> {
                // SAFETY: as the caller says.
                unsafe { ($($part::see(columns.$place, entity, row),)*) }
            }

            #[inline(always)]
            unsafe fn lend<'a>(columns: Self::Columns, entity: Entity, row: usize) -> Self::Lent<'a> {
                // SAFETY: as the caller says.
                unsafe { ($($part::lend(columns.$place, entity, row),)*) }
            }

            #[inline(always)]
            fn prefetch(columns: Self::Columns, row: usize) {
                $($part::prefetch(columns.$place, row);)*
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
