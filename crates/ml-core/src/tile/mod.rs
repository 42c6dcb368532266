//! Blocks of pairwise products and distances.
//!
//! One side is packed into [`Panels`], whose rows lie across vector lanes; the other is read row by
//! row where it lies. [`sweep`] hands each tile to a last step, such as an exponential or a test
//! against the nearest so far, while it is still in the fastest cache, so the whole matrix is never
//! stored. Each pair is summed in column order in a lane of its own: its bits do not depend on the
//! rows around it, nor on which of the two was packed.
//!
//! ```
//! use ml_core::tile::{self, Pairing, Panels};
//!
//! let centres = Panels::pack(&[0.0, 0.0, 3.0, 4.0], 2);
//! let mut squares = Vec::new();
//! tile::sweep(Pairing::SquaredGap, &[3.0, 0.0], &centres, |_rows, tile| {
//!     squares.extend(tile.chunks(centres.stride()).map(|row| [row[0], row[1]]));
//! });
//! assert_eq!(squares, [[9.0, 16.0]]);
//! ```

mod affine;
mod chosen;
mod dense;
mod lanes;
mod lines;
mod short;
mod sparse;

pub use affine::Affine;
pub use chosen::add_chosen_rows;
pub use dense::{Pairing, Panels, fill, sweep};
pub use lanes::{Lanes, dot};
pub use lines::{add_row_products, add_times, add_transposed_times, streamed_rows};
pub use sparse::{Postings, for_each_pair};
