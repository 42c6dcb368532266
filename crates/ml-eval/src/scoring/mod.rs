//! One form for the truth and for the predictions of any model, so that what judges them is written
//! once and is not generic.

mod metric;
mod predicted;
mod scores;
mod truth;

pub use metric::Metric;
pub use predicted::Predicted;
pub use scores::Scores;
pub use truth::Truth;
