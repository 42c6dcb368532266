use ml_bandit::{
    Bandit, Environment, GaussianThompson, KlUcb, LinUcb, Policy, Round, Simulation, Thompson, Ucb,
    Uniform,
};
use ml_core::rand::RngExt;
use ml_core::seed::{Random, stream};
use ml_core::{DMatrix, DVector};

use crate::{assert_near, bandits};

#[test]
fn ucb_bounds_are_fresh_in_every_round_and_a_new_arm_goes_first() {
    let mut bandit = Bandit::new(Ucb::new(), ["A", "B"]).unwrap();
    bandit.learn_batch(&[vec![(0, 0.0); 2], vec![(1, 1.0); 100]].concat()).unwrap();
    assert_eq!(bandit.round(&[]).number, 103);
    assert_near(Ucb::new().bound(103, 0.0, 2), 1.864416, 1e-6);
    assert_near(Ucb::new().bound(103, 1.0, 100), 1.263668, 1e-6);
    assert_eq!(bandit.clone().choose().unwrap(), 0);
    let added = bandit.add_arm("C").unwrap();
    assert_eq!(bandit.choose().unwrap(), added);
}

#[test]
fn ucb_replays_as_its_formula_does() {
    let mut random = stream(1, 0);
    let table: Vec<[f64; 4]> = (0..3000)
        .map(|_| [0.1, 0.3, 0.1, 0.25].map(|chance| f64::from(random.random_bool(chance))))
        .collect();
    let (mut sums, mut pulls, mut choices) = ([0.0; 4], [0.0; 4], Vec::new());
    for (round, rewards) in table.iter().enumerate() {
        let bound = |arm: usize| match pulls[arm] {
            0.0 => f64::INFINITY,
            n => sums[arm] / n + (3.0 * (round as f64 + 1.0).ln() / (2.0 * n)).sqrt(),
        };
        let arm = (0..4).fold(0, |best, arm| if bound(arm) > bound(best) { arm } else { best });
        (sums[arm], pulls[arm]) = (sums[arm] + rewards[arm], pulls[arm] + 1.0);
        choices.push(arm as u32);
    }
    let replay = Bandit::new(Ucb::new(), 0..4).unwrap().replay(table.as_slice()).unwrap();
    assert_eq!((replay.choices, replay.total_reward), (choices, sums.iter().sum()));
    assert_eq!(replay.regret, table.iter().map(|row| row[1]).sum::<f64>() - replay.total_reward);
}

#[test]
fn thompson_keeps_a_beta_posterior_and_refuses_what_is_no_chance() {
    let mut bandit = Bandit::new(Thompson::new(), ["a"]).unwrap();
    bandit.learn_batch(&[vec![(0, 1.0); 8], vec![(0, 0.0); 2]].concat()).unwrap();
    let before = bandit.clone();
    for reward in [2.0, -1.0, f64::NAN] {
        assert!(bandit.learn(0, reward).is_err());
    }
    assert_eq!(bandit, before);
    assert_eq!(Thompson::new().posterior(&bandit.arms()[0]), (9.0, 3.0));
}

#[test]
fn thompson_chooses_each_arm_with_its_chance_of_being_best() {
    let history = [(0, 1.0), (0, 0.0), (0, 1.0), (1, 0.0), (1, 1.0), (1, 0.0), (1, 0.0), (2, 1.0)];
    let scaled = history.map(|(arm, reward)| (arm, 7.0 * reward + 100.0));
    let cases = [
        (Bandit::new(Thompson::new(), 0..3), history),
        (Bandit::new(GaussianThompson::new(), 0..3), scaled),
    ];
    for (bandit, history) in cases {
        let mut bandit = bandit.unwrap();
        bandit.learn_batch(&history).unwrap();
        let mut shares = [0.0; 3];
        (0..100_000).for_each(|_| shares[bandit.choose().unwrap()] += 1e-5);
        for (share, estimate) in shares.into_iter().zip(bandit.estimates(0.95).unwrap()) {
            assert_near(share, estimate.unwrap().probability_best, 0.005);
        }
    }
}

#[test]
fn regret_grows_far_slower_than_the_rounds() {
    let environment = Environment::bernoulli([0.3, 0.5, 0.2]);
    let growth = |bandit: &Bandit| {
        let outcome =
            Simulation::new().n_rounds(20_000).n_runs(12).run(bandit, &environment).unwrap();
        let (early, late) = (outcome.regret[19], outcome.regret[199]);
        assert_eq!((early.round, late.round), (2000, 20_000));
        (late.mean / early.mean, late.mean)
    };
    for bandit in bandits() {
        let (name, (ratio, regret)) = (bandit.policy().name(), growth(&bandit));
        match name {
            "random" => assert_near(regret, 20_000.0 * 0.5 / 3.0, 30.0),
            "epsilon-greedy" => assert_near(regret, 2000.0 * 0.5 / 3.0, 40.0),
            _ => assert!(ratio < 2.5 && regret < 130.0, "{name}: {ratio} times to {regret}"),
        }
    }
}

#[test]
fn kl_ucb_beats_ucb_on_rare_rewards() {
    let environment = Environment::bernoulli([0.01, 0.05, 0.02, 0.01]);
    let regret = |bandit: Bandit| {
        Simulation::new().n_runs(8).run(&bandit, &environment).unwrap().regret[199].mean
    };
    assert!(
        3.0 * regret(Bandit::new(KlUcb::new(), 0..4).unwrap())
            < regret(Bandit::new(Ucb::new(), 0..4).unwrap())
    );
}

#[test]
fn gaussian_thompson_does_not_give_up_on_an_arm_after_a_run_of_zeros() {
    let mut bandit = Bandit::new(GaussianThompson::new(), 0..2).unwrap();
    bandit.learn_batch(&[(0, 0.0); 15]).unwrap();
    (0..1000).for_each(|visit| bandit.learn(1, 40.0 * f64::from(visit % 5 == 0)).unwrap());
    let n_tries = (0..1000).filter(|_| bandit.choose().unwrap() == 0).count();
    // A beta posterior would give it 0.8^16, or 28 in 1,000.
    assert!((10..60).contains(&n_tries), "{n_tries}");
}

#[test]
fn gaussian_thompson_is_the_same_in_any_unit() {
    let play = |shift: f64, scale: f64, policy: GaussianThompson| {
        let environment =
            Environment::gaussian([0.0, 0.5, -1.0].map(|mean| shift + scale * mean), scale);
        let mut bandit = Bandit::new(policy, 0..3).unwrap();
        Simulation::new().n_rounds(2000).play(&mut bandit, &environment).unwrap().selections
    };
    let plain = play(0.0, 1.0, GaussianThompson::new());
    assert!(plain[1] > 1800 && play(0.0, 9.0, GaussianThompson::new().noise_sd(9.0))[1] > 1800);
    for (shift, scale) in [(1e9, 1.0), (0.0, 1e-12), (0.0, 1e12)] {
        assert_eq!(play(shift, scale, GaussianThompson::new()), plain);
    }
}

#[test]
fn linucb_chooses_as_the_normal_equations_do_and_learns_the_features() {
    let mut bandit = Bandit::new(LinUcb::new().n_features(2).alpha(0.7).ridge(2.0), 0..3).unwrap();
    let mut sums = vec![(DMatrix::identity(3, 3) * 2.0, DVector::zeros(3)); 3];
    let (mut random, mut n_right) = (stream(2, 0), 0);
    for _ in 0..1000 {
        let x = DVector::from_vec(vec![
            random.random_range(-1.0..1.0),
            random.random_range(-1.0..1.0),
            1.0,
        ]);
        let bound = |(gram, moment): &(DMatrix<f64>, DVector<f64>)| {
            let solved = gram.clone().try_inverse().unwrap() * &x;
            solved.dot(moment) + 0.7 * solved.dot(&x).sqrt()
        };
        let arm = bandit.choose_for(&x.as_slice()[..2]).unwrap();
        assert_near(bound(&sums[arm]), sums.iter().map(bound).fold(f64::MIN, f64::max), 1e-12);
        let means = [x[0], x[1], 0.1 - x[0]];
        let reward = means[arm] + random.random_range(-0.3..0.3);
        bandit.learn_for(arm, &x.as_slice()[..2], reward).unwrap();
        sums[arm].0 += &x * x.transpose();
        sums[arm].1 += &x * reward;
        n_right += usize::from(arm == ml_core::math::argmax(&means));
    }
    assert!(n_right > 900, "{n_right}");
    assert_eq!(
        bandit.choose().unwrap_err().to_string(),
        "expected 2 features for this policy, got 0"
    );
    assert!(bandit.choose_for(&[0.0, f64::NAN]).is_err());
}

#[test]
fn a_warm_decision_allocates_nothing() {
    for mut bandit in bandits() {
        let mut decide = |round: u32| {
            let arm = bandit.choose().unwrap();
            bandit.learn(arm, f64::from(round % 2)).unwrap();
        };
        decide(0);
        assert_eq!(allocation_counter::measure(|| (0..200).for_each(&mut decide)).count_total, 0);
    }
}

#[test]
fn a_policy_of_ones_own_needs_one_method() {
    #[derive(Clone)]
    struct InTurn(usize);

    impl Policy for InTurn {
        fn choose(&self, round: &Round<'_>, _: &mut Random) -> usize {
            round.number as usize % self.0
        }
    }

    let table = [[1.0, 2.0]; 4];
    assert_eq!(
        Bandit::with_policy(InTurn(2), 0..2).unwrap().replay(&table).unwrap().total_reward,
        6.0
    );
    assert!(Bandit::with_policy(InTurn(3), 0..2).unwrap().replay(&table).is_err());
    assert!(
        Bandit::new(Ucb::new().c(-1.0), 0..2).is_err()
            && Bandit::new(Uniform::new(), 0..0).is_err()
    );
}
