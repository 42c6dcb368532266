//! The forms in which the miners hold baskets: rows of items, and columns of bits.

mod bits;
mod ranked;
mod rows;

pub(crate) use bits::{Bits, intersect};
pub(crate) use ranked::{Builder, Ranked};
pub(crate) use rows::{Lists, Partners, Rows};

/// Ends each row. It is above every item, so one comparison stops a scan at either.
const END: u32 = u32::MAX;

/// An item that is frequent among some baskets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Column {
    /// Its rank among all the items.
    pub(crate) item: u32,
    pub(crate) count: u32,
    /// Where its data is.
    pub(crate) at: u32,
}
