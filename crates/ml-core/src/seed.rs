//! Random streams keyed by task, not by thread, so that a seed gives the same result anywhere.

use rand::{RngExt, SeedableRng};

/// The generator behind every random choice.
pub type Random = rand_chacha::ChaCha8Rng;

/// The stream of one task, such as one tree or one restart. Streams do not overlap.
pub fn stream(seed: u64, task: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(task);
    random
}

/// A seed for a task that has tasks of its own.
pub fn derive(seed: u64, task: u64) -> u64 {
    stream(seed, task).random()
}
