//! Our side of the metrics.

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let (truth, scores) = (race.labels(), race.vector("scores"));
        race.time_fit(|| ml_eval::roc_auc(&truth, scores, &1, None), |&auc| Vec::from_iter(auc))
    })
}
