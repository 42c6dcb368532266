//! Vectorising text. The output is the total weight of the training matrix.

use ml_nlp::Vectorizer;

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let vectorizer: Vectorizer = race.settings()?;
        let read = |name| std::fs::read_to_string(race.path(name));
        let texts = [read("train")?, read("test")?];
        let [train, test] = texts.each_ref().map(|all| Vec::from_iter(all.split('\0')));
        race.time(
            || vectorizer.fit_transform(&train),
            |(model, _)| model.transform(&test),
            |(_, x), _| {
                let mut total = 0.0;
                for row in 0..x.n_rows() {
                    x.view().for_each_in_row(row, |_, weight| total += weight.abs());
                }
                vec![total]
            },
        )
    })
}
