use ml_bandit::{Bandit, ErrorKind, LinUcb, Thompson, Ucb};
use ml_core::file;
use serde_json::{Value, json};

use crate::{assert_near, bandits};

/// Plays `n_rounds`, and leaves every seventh choice without its reward.
fn play(bandit: &mut Bandit, n_rounds: usize) -> Vec<usize> {
    let features = vec![0.5; ml_bandit::Policy::n_features(bandit.policy())];
    let round = |round: usize| {
        let arm = bandit.choose_for(&features).unwrap();
        if !round.is_multiple_of(7) {
            bandit.learn_for(arm, &features, ((round + arm) % 4) as f64 / 3.0).unwrap();
        }
        arm
    };
    (0..n_rounds).map(round).collect()
}

fn with_features() -> Bandit {
    Bandit::new(LinUcb::new().n_features(1), 0..2).unwrap()
}

#[test]
fn a_saved_bandit_resumes_to_the_same_choices() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bandit.json");
    for bandit in bandits().chain([with_features()]) {
        let mut bandit = bandit.seed(u64::MAX);
        bandit.add_arm("d").unwrap();
        bandit.remove_arm(1).unwrap();
        for n_rounds in [0, 1, 33, 100] {
            bandit.save(&path).unwrap();
            let mut resumed = Bandit::load(&path).unwrap();
            assert_eq!(play(&mut resumed, n_rounds), play(&mut bandit, n_rounds));
            assert_eq!(resumed, bandit);
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_still_works() {
    fn leaves(value: &Value, place: String) -> Vec<String> {
        let below: Vec<String> = match value {
            Value::Array(items) => (0..items.len())
                .flat_map(|at| leaves(&items[at], format!("{place}/{at}")))
                .collect(),
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(name, field)| leaves(field, format!("{place}/{name}")))
                .collect(),
            _ => Vec::new(),
        };
        [below, vec![place]].concat()
    }
    let mut n_refused = 0;
    for mut bandit in bandits().chain([with_features()]) {
        play(&mut bandit, 20);
        let saved: Value = serde_json::from_slice(&file::to_bytes(&bandit).unwrap()).unwrap();
        for place in leaves(&saved["model"], "/model".into()) {
            for damage in [
                json!(0),
                json!(u64::MAX),
                json!(-1e308),
                json!(1e90),
                json!([]),
                json!(true),
                json!("a"),
            ] {
                let mut document = saved.clone();
                *document.pointer_mut(&place).unwrap() = damage;
                match file::from_bytes::<Bandit>(document.to_string().as_bytes()) {
                    Ok(mut bandit) => assert_eq!(
                        (play(&mut bandit, 5).len(), bandit.best_arm().id() < 3),
                        (5, true)
                    ),
                    Err(error) => n_refused += usize::from(error.kind() == ErrorKind::ModelFile),
                }
            }
        }
    }
    assert!(n_refused > 1500, "{n_refused}");
}

#[test]
fn choices_that_await_rewards_spread_over_the_arms() {
    for mut bandit in bandits().filter(|bandit| bandit.policy().name() != "epsilon-greedy") {
        (0..300).for_each(|_| drop(bandit.choose()));
        assert!(bandit.arms().iter().all(|arm| arm.n_pulls() > 70), "{bandit:?}");
    }
}

#[test]
fn a_late_reward_finds_its_arm_after_another_is_removed() {
    let mut bandit = Bandit::new(Ucb::new(), ["a", "b", "c"]).unwrap();
    let [a, b, c] = [(); 3].map(|()| bandit.choose().unwrap());
    bandit.remove_arm(a).unwrap();
    bandit.learn(b, 1.0).unwrap();
    let arm = bandit.arm(b).unwrap();
    assert_eq!((arm.name(), arm.n_pulls(), arm.mean()), ("b", 1, Some(1.0)));
    assert_eq!(bandit.learn(a, 1.0).unwrap_err().to_string(), "there is no arm 0 any more");
    bandit.forget_choice(c).unwrap();
    assert!(bandit.forget_choice(c).is_err() && bandit.add_arm("b").is_err());
    assert_eq!((bandit.choose().unwrap(), bandit.add_arm("a").unwrap()), (c, 3));
}

#[test]
fn whatever_is_refused_leaves_the_state_unchanged() {
    for mut bandit in bandits() {
        play(&mut bandit, 10);
        let before = bandit.clone();
        let error = bandit.learn_batch(&[(0, 1.0), (1, f64::INFINITY)]).unwrap_err();
        assert_eq!(error.to_string(), "entry 1: the reward is missing or not finite");
        assert!(
            bandit.learn_batch(&[(0, 1.0), (3, 1.0)]).is_err() && bandit.learn(0, 1e300).is_err()
        );
        let error = bandit.replay(&[[0.0; 3], [0.0, 1.0, f64::NAN]]).unwrap_err();
        assert!(error.to_string().starts_with("row 1, column 2: "));
        assert_eq!(
            bandit.replay(&[[0.0; 2]]).unwrap_err().to_string(),
            "expected rewards for 3 arms, got 2"
        );
        assert_eq!(bandit, before);
    }
}

#[test]
fn estimates_have_their_exact_values() {
    let mut bandit = Bandit::new(Thompson::new(), 0..3).unwrap();
    assert_eq!(bandit.estimates(0.9).unwrap(), [None; 3]);
    bandit.learn_batch(&[(0, 1.0), (1, 0.0)]).unwrap();
    // Beta(2, 1) is below x with chance x², and above Beta(1, 2) with chance 5/6.
    let [Some(first), Some(second), None] = bandit.estimates(0.9).unwrap()[..] else { panic!() };
    assert_near(first.low, 0.05f64.sqrt(), 1e-12);
    assert_near(second.high, 1.0 - 0.05f64.sqrt(), 1e-12);
    assert_eq!((first.high, second.low), (1.0, 0.0));
    assert_near(first.probability_best, 5.0 / 6.0, 1e-4);
    assert_near(second.probability_best, 1.0 / 6.0, 1e-4);
    assert!(bandit.estimates(95.0).is_err());
}

#[test]
fn estimates_survive_equal_rewards_and_long_records() {
    let mut bandit = Bandit::new(Ucb::new(), 0..2).unwrap();
    bandit.learn_batch(&[(0, 5.0), (1, 5.0)]).unwrap();
    assert_near(bandit.estimates(0.95).unwrap()[0].unwrap().probability_best, 0.5, 1e-3);
    (0..100_000).for_each(|round| bandit.learn(1, 5.0 + f64::from(round % 2)).unwrap());
    let second = bandit.estimates(0.95).unwrap()[1].unwrap();
    assert_near(second.high - second.low, 2.0 * 1.96 * 0.5 / 1e5f64.sqrt(), 1e-6);
    // One reward leaves a Cauchy belief, here one scale below the other arm's mean.
    assert_near(second.probability_best, 0.75, 1e-3);
}
