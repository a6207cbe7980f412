//! The threads that users' rules run on.

/// What a main thread has on Linux. Rust's 2 MiB is too little for libraries such as OpenBLAS.
const STACK_BYTES: usize = 8 << 20;

/// A pool of so many threads, or with 0 one for each core, on which any rule has room to run.
pub fn thread_pool(threads: usize) -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES)
}
