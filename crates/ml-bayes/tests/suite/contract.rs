use ml_bayes::{Likelihood, NaiveBayesClassifier};
use ml_core::contract::{Contract, Rule};

fn with(likelihood: Likelihood) -> Contract<NaiveBayesClassifier> {
    Contract::classifier(NaiveBayesClassifier::new().likelihood(likelihood))
}

#[test]
fn mixed() {
    with(Likelihood::Mixed).except(Rule::Layouts, "sparse input is taken for counts").check();
    Contract::classifier(NaiveBayesClassifier::new().count_columns(0..0)).check();
    Contract::classifier(NaiveBayesClassifier::new().count_columns(1..3)).takes_counts().check();
}

#[test]
fn gaussian() {
    with(Likelihood::Gaussian).check();
}

#[test]
fn counts_and_categories() {
    use Likelihood::{Bernoulli, Categorical, Complement, Multinomial};
    for likelihood in [Multinomial, Complement, Bernoulli, Categorical] {
        with(likelihood).takes_counts().check();
    }
}
