use std::ops::ControlFlow;

use ml_bandit::{
    Bandit, Context, Environment, ErrorKind, LinUcb, Log, Simulation, Thompson, Ucb, Uniform,
};
use ml_core::rand::RngExt;
use ml_core::seed::stream;

use crate::assert_near;

const CHANCES: [f64; 3] = [0.2, 0.6, 0.4];
const SHARES: [f64; 3] = [0.7, 0.1, 0.2];

/// A log that favours the worst arm.
fn lopsided_log(n_rows: usize) -> (Vec<usize>, Vec<f64>) {
    let mut random = stream(3, 0);
    let row = |_| {
        let arm = [0, 0, 0, 0, 0, 0, 0, 1, 2, 2][random.random_range(0..10)];
        (arm, f64::from(random.random_bool(CHANCES[arm])))
    };
    (0..n_rows).map(row).unzip()
}

#[test]
fn simulations_are_the_same_on_any_number_of_threads() {
    let (bandit, environment) =
        (Bandit::new(Thompson::new(), 0..3).unwrap(), Environment::bernoulli(CHANCES));
    let run = || {
        Simulation::new()
            .n_rounds(333)
            .n_runs(21)
            .batch_size(10)
            .run(&bandit, &environment)
            .unwrap()
    };
    let pool = |n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap();
    let [one, two, seven] = [1, 2, 7].map(|n_threads| pool(n_threads).install(run));
    assert!(one == two && one == seven && one.sd_reward > 0.0);
    assert_near(one.selections.iter().sum(), 333.0, 1e-9);
    assert_eq!(one.regret.last().unwrap().round, 333);

    let context = Context::new().on_progress(|_| ControlFlow::Break(()));
    assert_eq!(
        Simulation::new().run_with(&bandit, &environment, &context).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    assert!(Simulation::new().run(&bandit, &Environment::gaussian(CHANCES, 1.0)).is_err());
}

#[test]
fn a_lopsided_log_gives_the_value_of_a_live_run() {
    let (arms, rewards) = lopsided_log(60_000);
    let propensities: Vec<f64> = arms.iter().map(|&arm| SHARES[arm]).collect();
    for log in [Log::new(&arms, &rewards), Log::new(&arms, &rewards).propensities(&propensities)] {
        for mut bandit in
            [Bandit::new(Uniform::new(), 0..3).unwrap(), Bandit::new(Ucb::new(), 0..3).unwrap()]
        {
            let fresh = bandit.clone();
            let value = log.replay(&mut bandit, 0).unwrap();
            assert_near(value.n_used as f64, 6000.0, 300.0);
            let live = Simulation::new()
                .n_rounds(value.n_used)
                .n_runs(20)
                .run(&fresh, &Environment::bernoulli(CHANCES));
            assert_near(
                value.mean_reward.unwrap(),
                live.unwrap().mean_reward / value.n_used as f64,
                3.0 * value.std_error.unwrap(),
            );
        }
        let fixed = log.value_of(|_, arm| [0.0, 0.5, 0.5][arm]).unwrap();
        assert_near(fixed.mean_reward.unwrap(), 0.5, 3.0 * fixed.std_error.unwrap());
        assert_near(fixed.std_error.unwrap(), (0.25f64 * 0.25 * 15.0 / 60_000.0).sqrt(), 2e-4);
    }
}

#[test]
fn features_pay_in_a_table_and_in_a_log() {
    let mut random = stream(4, 0);
    let features: Vec<[f64; 1]> = (0..4000).map(|_| [random.random_range(-1.0..1.0)]).collect();
    let table: Vec<[f64; 2]> =
        features.iter().map(|&[x]| [f64::from(x > 0.0), f64::from(x <= 0.0)]).collect();
    let environment = Environment::contextual(table.as_slice(), features.as_slice());
    let bandit = || Bandit::new(LinUcb::new().n_features(1), 0..2).unwrap();
    assert!(
        Simulation::new().batch_size(25).play(&mut bandit(), &environment).unwrap().total_reward
            > 3700.0
    );
    assert!(bandit().replay(table.as_slice()).is_err());

    let (arms, rewards): (Vec<usize>, Vec<f64>) =
        (0..4000).map(|row| (row % 2, table[row][row % 2])).unzip();
    let value =
        Log::new(&arms, &rewards).features(features.as_slice()).replay(&mut bandit(), 0).unwrap();
    assert!(value.mean_reward.unwrap() > 0.9);
}

#[test]
fn a_log_that_cannot_answer_says_why() {
    let message = |log: Log<'_>| {
        log.replay(&mut Bandit::new(Ucb::new(), ["a", "b"]).unwrap(), 0).unwrap_err().to_string()
    };
    assert_eq!(
        message(Log::new(&[0, 0], &[1.0, 0.0])),
        "the log never tries arm \"b\"; remove that arm"
    );
    assert_eq!(message(Log::new(&[0, 2], &[1.0, 0.0])), "row 1: there is no arm 2");
    assert_eq!(message(Log::new(&[0, 1], &[1.0])), "expected 2 rewards, got 1");
    assert!(
        message(Log::new(&[0, 1], &[1.0, 0.0]).propensities(&[0.5, 0.0]))
            .starts_with("row 1: a propensity")
    );
    assert_eq!(Log::new(&[0], &[1.0]).value_of(|_, _| 0.0).unwrap().mean_reward, None);
}
