//! Replaying a table of rewards.

use ml_bandit::{AnyPolicy, Bandit, Environment, Policy, Simulation};

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let policy: AnyPolicy = race.settings()?;
        let environment = match policy.n_features() {
            0 => Environment::table(race.x()),
            _ => Environment::contextual(race.x(), race.matrix("features")),
        };
        let bandit = || Bandit::new(policy.clone(), 0..race.x().n_cols());
        race.time_fit(
            || Simulation::new().play(&mut bandit()?, &environment),
            |run| vec![run.total_reward],
        )
    })
}
