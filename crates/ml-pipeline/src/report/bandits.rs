//! The pages on a bandit: played on a table of rewards, or replayed on a log.

use ml_bandit::{Bandit, Outcome, Policy, Replay, Value};
use ml_core::{Features, Moments, Result, ensure, error, math};
use ml_plot::words::{count, percent, quoted};
use ml_plot::{self as plot, Axis, Bar, Line, Page};

use super::{Report, amount, highest, score, share};

const LEVEL: f64 = 0.95;
const MAX_POINTS: usize = 400;

/// A policy's game on a table of rewards.
#[derive(Clone, Copy, Debug)]
pub struct Played<'a> {
    /// The bandit, after the game.
    pub bandit: &'a Bandit,
    /// The game.
    pub replay: &'a Replay,
    /// The same game under many seeds, if it was played so.
    pub runs: Option<&'a Outcome>,
}

impl Report {
    /// How policies fared on `rewards`, which has a column for each arm. The page is about the first.
    pub fn of_bandits<'a>(rewards: impl Into<Features<'a>>, games: &[Played<'_>]) -> Result<Self> {
        let rewards = rewards.into();
        let first =
            games.first().ok_or_else(|| error!(Shape, "expected at least 1 game, got 0"))?;
        let fits = |game: &Played<'_>| {
            (game.replay.choices.len(), game.replay.selections.len())
                == (rewards.n_rows(), rewards.n_cols())
        };
        ensure!(
            games.iter().all(fits),
            Shape,
            "a game was not played on the whole table of rewards"
        );
        let n_rounds = rewards.n_rows();
        let totals = Vec::from_iter(
            Moments::of_columns(rewards).iter().map(|arm| arm.mean * n_rounds as f64),
        );
        let (best, by_chance) = (math::argmax(&totals), Moments::of(&totals, None).mean);

        let leader =
            first.bandit.arms().iter().position(|arm| arm.id() == first.bandit.best_arm().id());
        let is_misled = leader.is_some_and(|leader| totals[leader] < totals[best]);
        let (mut page, name) = (opening(first.bandit, is_misled)?, first.bandit.policy().name());
        let [earned, by_chance, most] =
            [first.replay.total_reward, by_chance, totals[best]].map(amount);
        page.say(format!(
            "In {}, the {name} policy earned {earned}. Choosing at random earns {by_chance} on average, and \
             always choosing {}, the best in hindsight, would have earned {most}.",
            count(n_rounds, "round"),
            quoted(first.bandit.arms()[best].name()),
        ));
        page.tile("Total reward", earned, format!("at random: {by_chance}"));
        page.tile("Regret", amount(first.replay.regret), "short of the best single option");
        add_options(&mut page, first.bandit, &first.replay.selections)?;

        page.section("The policies");
        let lines = Vec::from_iter(games.iter().map(|game| regret(game, rewards, best)));
        let runs = if first.runs.is_some() {
            " Each line is the mean over many seeds, with a band of one standard deviation."
        } else {
            ""
        };
        page.picture(
            plot::lines("Regret", Axis::whole("Round").including(0.0), Axis::from("Reward lost so far").including(0.0), &lines)?,
            format!("What was lost against always choosing the best option. It levels off once a policy has found that.{runs}"),
        );
        let header = ["Policy", "Total reward", "Regret", "Its best option", "Mean of all seeds"];
        let mut table =
            plot::Table::new("Rewards", &header[..4 + usize::from(first.runs.is_some())]);
        for Played { bandit, replay, runs } in games {
            let row = [
                bandit.policy().name().into(),
                amount(replay.total_reward),
                amount(replay.regret),
                bandit.best_arm().name().into(),
            ];
            table.row(row.into_iter().chain(runs.map(|runs| amount(runs.mean_reward))));
        }
        page.table(table, "");
        Ok(Self(page))
    }

    /// How policies fared when a log was [replayed](ml_bandit::Log::replay) to them. The page is about
    /// the first, and sets it against any that chooses at random.
    pub fn of_logged(games: &[(&Bandit, Value)]) -> Result<Self> {
        let (first, value) =
            games.first().ok_or_else(|| error!(Shape, "expected at least 1 game, got 0"))?;
        let (mut page, earned) = (opening(first, false)?, amount(value.mean_reward));
        let random = games[1..].iter().find(|(bandit, _)| bandit.policy().name() == "random");
        let by_chance = random.map(|(_, value)| amount(value.mean_reward));
        let against =
            by_chance.as_ref().map(|mean| format!(", against {mean} for choosing at random"));
        page.say(format!(
            "On the {} that it could use, the {} policy earned {earned} a round{}.",
            count(value.n_used, "logged round"),
            first.policy().name(),
            against.unwrap_or_default(),
        ));
        page.tile(
            "Reward a round",
            earned,
            by_chance.map(|mean| format!("at random: {mean}")).unwrap_or_default(),
        );
        page.tile("Rounds used", amount(value.n_used as f64), "where it agrees with the log");
        add_options(
            &mut page,
            first,
            &Vec::from_iter(first.arms().iter().map(|arm| arm.n_pulls())),
        )?;
        let dot = |(bandit, value): &(&Bandit, Value)| {
            let [mean, error] =
                [value.mean_reward, value.std_error].map(|value| value.unwrap_or(f64::NAN));
            let name = bandit.policy().name();
            Bar::new(name, mean)
                .interval(mean - 2.0 * error, mean + 2.0 * error)
                .muted(name == "random")
        };
        page.section("The policies");
        let picture =
            plot::dots("Rewards", "Mean reward in a round", &Vec::from_iter(games.iter().map(dot)));
        page.picture(picture, "The lines reach two standard errors each way.");
        Ok(Self(page))
    }
}

/// The chance that the bandit's best arm truly is, which is unknown until all have been tried.
fn chance_of_best(bandit: &Bandit) -> Result<Option<f64>> {
    let estimates = bandit.estimates(LEVEL)?;
    if estimates.contains(&None) {
        return Ok(None);
    }
    let mut arms = bandit.arms().iter().zip(estimates);
    let best = bandit.best_arm().id();
    Ok(arms
        .find(|(arm, _)| arm.id() == best)
        .and_then(|(_, estimate)| Some(estimate?.probability_best)))
}

/// It `is_misled` if another option is known to pay more than the one that it holds best.
fn opening(bandit: &Bandit, is_misled: bool) -> Result<Page> {
    let (best, options) = (quoted(bandit.best_arm().name()), count(bandit.arms().len(), "option"));
    let mut page = Page::new(match chance_of_best(bandit)? {
        _ if bandit.policy().n_features() > 0 => {
            format!("The policy chose among {options} by each round’s features")
        }
        _ if is_misled => {
            format!("The policy favours {best}, but another option would have paid more")
        }
        Some(LEVEL..) => format!("{best} is the best of {options}"),
        Some(0.75..) => format!("{best} is probably the best of {options}"),
        _ => format!("None of the {options} is clearly the best"),
    });
    page.topic("Bandit");
    page.topic(bandit.policy().name());
    if bandit.policy().n_features() > 0 {
        page.warn("Each option’s figures are for the rounds that it was given, which differ in their features.");
    }
    Ok(page)
}

fn add_options(page: &mut Page, bandit: &Bandit, selections: &[u64]) -> Result<()> {
    let (arms, estimates) = (bandit.arms(), bandit.estimates(LEVEL)?);
    let order = highest(selections.iter().map(|&count| count as f64), arms.len());
    let n_rounds = selections.iter().sum::<u64>() as f64;
    page.tile(
        "Most chosen",
        arms[order[0]].name(),
        format!("{} of the rounds", percent(selections[order[0]] as f64 / n_rounds)),
    );
    // The sum behind the chance is not exact enough to promise more.
    let chance = |chance: Option<f64>| match chance {
        Some(0.999..) => ">99.9%".into(),
        Some(..0.001) => "<0.1%".into(),
        _ => share(chance),
    };
    page.tile("Chance of being best", chance(chance_of_best(bandit)?), bandit.best_arm().name());

    let largest = arms.iter().filter_map(|arm| arm.mean()).map(f64::abs).fold(0.0, f64::max);
    let reward =
        |value: f64| if (0.05..=1.0).contains(&largest) { score(value) } else { amount(value) };
    let (mut chosen, mut means) = (Vec::new(), Vec::new());
    let mut table = plot::Table::new(
        "What is known of each",
        &["Option", "Chosen", "Mean reward", "95% interval", "Chance of being best"],
    );
    for at in order {
        let (name, mean, estimate) = (arms[at].name(), arms[at].mean(), estimates[at]);
        let (low, high) =
            estimate.map_or((f64::NAN, f64::NAN), |estimate| (estimate.low, estimate.high));
        chosen.push(Bar::new(name, selections[at] as f64));
        means.push(Bar::new(name, mean.unwrap_or(f64::NAN)).interval(low, high));
        let interval = format!("{} to {}", reward(low), reward(high));
        table.row([
            name,
            &amount(selections[at] as f64),
            &reward(mean.unwrap_or(f64::NAN)),
            &interval,
            &chance(estimate.map(|estimate| estimate.probability_best)),
        ]);
    }
    page.section("The options");
    let caption = "A policy tries every option, and then leans on those that pay.";
    page.picture(
        plot::bars("Selections", Axis::whole("Rounds in which it was chosen"), &chosen),
        caption,
    );
    let caption =
        "The lines are 95% intervals, which are wide for an option that was seldom tried.";
    page.picture(plot::dots("What each option pays", "Mean reward", &means), caption);
    page.table(table, "");
    Ok(())
}

fn regret(game: &Played<'_>, rewards: Features<'_>, best: usize) -> Line {
    let name = game.bandit.policy().name();
    let line = if let Some(Outcome { regret, .. }) = game.runs {
        let at = |sds: f64| Vec::from_iter(regret.iter().map(|point| point.mean + sds * point.sd));
        Line::new(name, Vec::from_iter(regret.iter().map(|point| point.round as f64)), at(0.0))
            .band("", at(-1.0), at(1.0))
    } else {
        let (n_rounds, mut lost) = (rewards.n_rows(), 0.0);
        let (mut rounds, mut losses) = (vec![0.0], vec![0.0]);
        for (round, &choice) in game.replay.choices.iter().enumerate() {
            lost += rewards.get(round, best) - rewards.get(round, choice as usize);
            if (n_rounds - 1 - round) % n_rounds.div_ceil(MAX_POINTS) == 0 {
                rounds.push(round as f64 + 1.0);
                losses.push(lost);
            }
        }
        Line::new(name, rounds, losses)
    };
    if name == "random" { line.baseline() } else { line }
}
