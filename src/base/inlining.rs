//! Has a user's rule compiled into several builds of a loop.

/// A large closure is inlined only where it has one call. So the loop around it is called through a
/// pointer that the optimizer sees through late, when the rule is already in it. If that fails, the rule is
/// only slower.
///
/// Every type has this trait, but the caller must name it as a bound, or rustc would see through it first.
pub trait SeenLate {
    /// Returns `value`. Only LLVM's inliner can tell, since the call depends on a type parameter.
    #[inline]
    fn seen_late<T: Copy>(value: &T) -> T {
        *value
    }
}

impl<T: ?Sized> SeenLate for T {}
