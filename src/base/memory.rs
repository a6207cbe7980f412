//! Checks for room before a large allocation, since one that fails ends the process, and gives hints to
//! the allocator and the cache.

/// Less than this is not worth asking about.
const SMALL_BYTES: u64 = 1 << 25;

/// Whether the system would grant this many more bytes now. None of them is touched.
pub(crate) fn has_room_for(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = bytes < SMALL_BYTES
        || usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    // An allocation that is never used may be optimized away.
    std::hint::black_box(probe);
    is_granted
}

/// Whether tables of this many bytes could move to twice the room, as they do when they grow.
pub(crate) fn has_room_to_double(bytes: u64) -> bool {
    has_room_for(bytes.saturating_mul(2))
}

/// Has the allocator keep what one world frees for the next, which then pays for no fresh pages. The
/// GNU one keeps up to twice the largest block that it has had back.
#[cfg(feature = "cli")]
pub(crate) fn keep_freed_memory() {
    let mut block = Vec::<u8>::new();
    _ = block.try_reserve_exact(1 << 22);
    std::hint::black_box(block);
}

/// Starts to load the cache line at an address.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "there is no safe prefetch"))]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, which reads nothing and cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// Asks for huge pages under a table that is read at random, where TLB misses on small pages would cost
/// as much as the reads.
#[cfg_attr(target_os = "linux", expect(unsafe_code, reason = "there is no safe `madvise`"))]
pub(crate) fn ask_for_huge_pages<T>(_table: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 1 << 12;
        const HUGE_PAGE: usize = 1 << 21;
        // Advice on a part of a mapping would split it, and it could then not grow where it lies.
        let start = _table.as_mut_ptr().cast::<u8>();
        let margin = start.addr() % PAGE;
        let bytes = _table.capacity() * size_of::<T>();
        if bytes >= HUGE_PAGE {
            let start = start.wrapping_sub(margin).cast();
            // SAFETY: the table lies in these pages, and the advice changes nothing that is in them.
            unsafe { libc::madvise(start, margin + bytes, libc::MADV_HUGEPAGE) };
        }
    }
}
