//! Naive Bayes.

fn main() -> benches::Result<()> {
    benches::run(|race| race.classifier::<ml_bayes::NaiveBayesClassifier>())
}
