//! Our side of the column moments, the pass behind scalers and naive Bayes.

use ml_core::Moments;

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let variances = |columns: &Vec<Moments>| columns.iter().map(Moments::variance).collect();
        race.time_fit(|| Ok(Moments::of_columns(race.x())), variances)
    })
}
