//! The pages on association rules and on itemsets.

use std::fmt::Display;

use ml_assoc::{Baskets, Itemset, Itemsets, Miner, Rule, Rules};
use ml_core::Result;
use ml_plot::words::{count, fixed, listed, percent, quoted};
use ml_plot::{self as plot, Axis, Bar, Page};

use super::{Report, about, amount, highest};

const MAX_BARS: usize = 10;
const MAX_ROWS: usize = 20;
/// A rule that rests on fewer baskets than this may well be chance.
const FEW_BASKETS: usize = 30;

impl Report {
    /// The `rules` that `miner` found in `baskets`.
    pub fn of_rules<T: Ord + Clone + Display>(
        rules: &Rules<T>,
        baskets: &Baskets<T>,
        miner: &Miner,
    ) -> Result<Self> {
        let mut page = rules.iter().next().map_or_else(|| nothing_found("rule"), opening);
        page.topic("Association rules");
        add_sizes(&mut page, baskets);
        page.tile(
            "Rules",
            amount(rules.len() as f64),
            format!("from {}", count(rules.n_itemsets(), "itemset")),
        );
        if let Some(best) = rules.iter().next() {
            page.tile("Highest lift", fixed(best.lift(), 2), "chance alone: 1");
            page.section("The rules");
            let bar = |rule: Rule<'_, T>| {
                Bar::new(format!("{} → {}", rule.antecedent, rule.consequent), rule.lift())
            };
            let bars = Vec::from_iter(rules.iter().take(MAX_BARS).map(bar));
            let caption =
                "The lift is how many times more often the two sides come together than by chance.";
            page.picture(plot::bars("The highest lifts", "Lift", &bars), caption);
            let measure = |of: &dyn Fn(Rule<'_, T>) -> f64| Vec::from_iter(rules.iter().map(of));
            let (support, confidence) =
                (measure(&|rule| rule.support()), measure(&|rule| rule.confidence()));
            page.picture(
                plot::rules(&support, &confidence, &measure(&|rule| rule.lift()))?,
                "A rule’s confidence is the share of the baskets with its left side that hold its right side too.",
            );
            let header =
                ["If a basket holds", "it also holds", "Lift", "Confidence", "Baskets", "Support"];
            let mut table = plot::Table::new("Rules by lift", &header);
            for rule in rules.iter().take(MAX_ROWS) {
                let [left, right] = [rule.antecedent, rule.consequent].map(|side| side.to_string());
                let shares = [rule.support(), rule.confidence()].map(percent);
                table.row([
                    &left,
                    &right,
                    &fixed(rule.lift(), 2),
                    &shares[1],
                    &amount(rule.count() as f64),
                    &shares[0],
                ]);
            }
            page.table(table, first_of(rules.len(), "rule"));
        }
        add_items(&mut page, baskets, miner);
        Ok(Self(page))
    }

    /// The `itemsets` that `miner` found in `baskets`.
    pub fn of_itemsets<T: Ord + Clone + Display>(
        itemsets: &Itemsets<T>,
        baskets: &Baskets<T>,
        miner: &Miner,
    ) -> Self {
        let several = || itemsets.iter().filter(|set| set.items().len() > 1);
        let mut page = match several().next().or(itemsets.iter().next()) {
            Some(set) => {
                Page::new(format!("{} of the baskets hold {}", percent(set.support()), names(set)))
            }
            None => nothing_found("itemset"),
        };
        if let Some(set) = several().next() {
            let counts =
                baskets.item_counts().filter(|(item, _)| set.items().any(|own| own == *item));
            let by_chance =
                counts.map(|(_, count)| count as f64 / baskets.n_baskets() as f64).product();
            page.say(format!(
                "That is the commonest combination that was found. If its items were bought independently, {} would.",
                percent(by_chance)
            ));
        }
        page.topic("Itemsets");
        add_sizes(&mut page, baskets);
        page.tile(
            "Itemsets",
            amount(itemsets.len() as f64),
            format!("{} of several items", amount(several().count() as f64)),
        );
        page.section("The itemsets");
        let bars = Vec::from_iter(
            several().take(MAX_BARS).map(|set| Bar::new(set.to_string(), set.support())),
        );
        if !bars.is_empty() {
            page.picture(
                plot::bars(
                    "The commonest combinations",
                    Axis::shares("Share of the baskets"),
                    &bars,
                ),
                "",
            );
        }
        let mut table =
            plot::Table::new("Itemsets, commonest first", &["Items", "Baskets", "Support"]);
        for set in itemsets.iter().take(MAX_ROWS) {
            table.row([set.to_string(), amount(set.count() as f64), percent(set.support())]);
        }
        if !itemsets.is_empty() {
            page.table(table, first_of(itemsets.len(), "itemset"));
        }
        add_items(&mut page, baskets, miner);
        Self(page)
    }
}

fn names<T: Display>(set: Itemset<'_, T>) -> String {
    listed(set.items().map(|item| quoted(&item.to_string())), 3)
}

fn nothing_found(noun: &str) -> Page {
    let mut page = Page::new(format!("No {noun} passes the thresholds"));
    page.say("A lower least support, or another looser threshold, may find some.");
    page
}

fn opening<T: Display>(best: Rule<'_, T>) -> Page {
    let (left, right, lift) = (names(best.antecedent), names(best.consequent), best.lift());
    let mut page = Page::new(match lift >= 1.05 {
        true => {
            format!("Baskets with {left} are {} times as likely to hold {right}", fixed(lift, 1))
        }
        false => "No rule does much better than chance".into(),
    });
    page.say(format!(
        "Of the baskets with {left}, {} also hold {right}, against {} of all baskets. This rule has the \
         highest lift, and rests on {}.",
        percent(best.confidence()),
        percent(best.confidence() / lift),
        count(best.count(), "basket"),
    ));
    if best.count() < FEW_BASKETS {
        page.warn(
            "Among many rules, one that rests on so few baskets can have a high lift by chance.",
        );
    }
    page
}

fn first_of(n_all: usize, noun: &str) -> String {
    if n_all > MAX_ROWS {
        format!("These are the first {MAX_ROWS} of {}.", count(n_all, noun))
    } else {
        String::new()
    }
}

fn add_sizes<T: Ord + Clone>(page: &mut Page, baskets: &Baskets<T>) {
    let (n_baskets, n_bought) =
        (baskets.n_baskets() as f64, baskets.item_counts().map(|(_, count)| count).sum::<usize>());
    page.tile(
        "Baskets",
        amount(n_baskets),
        format!("{} items each on average", fixed(n_bought as f64 / n_baskets, 1)),
    );
    page.tile("Different items", amount(baskets.items().len() as f64), "");
}

fn add_items<T: Ord + Clone + Display>(page: &mut Page, baskets: &Baskets<T>, miner: &Miner) {
    let shares = Vec::from_iter(
        baskets
            .item_counts()
            .map(|(item, count)| (item, count as f64 / baskets.n_baskets() as f64)),
    );
    let commonest = highest(shares.iter().map(|&(_, share)| share), 12).into_iter();
    let bars = Vec::from_iter(commonest.map(|at| Bar::new(shares[at].0.to_string(), shares[at].1)));
    page.section("What was searched");
    page.picture(
        plot::bars("The commonest items", Axis::shares("Share of the baskets"), &bars),
        "",
    );
    let mut settings = serde_json::to_value(miner).unwrap_or_default();
    settings["min_count"] =
        miner.top_k.map_or(Some(miner.threshold(baskets.n_baskets())), |_| miner.min_count).into();
    about::settings(page, "the search", &settings);
}
