//! Itemsets and rules as a table, CSV or JSON.

use std::io;

use ml_pipeline::assoc::{Baskets, Itemset, Itemsets, Kind, Miner, Rule, Rules};
use ml_pipeline::rounded;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::records::{self, inert};
use super::text::{count, headed};
use super::{Output, notice};

const MEASURES: [&str; 6] = ["count", "support", "confidence", "lift", "leverage", "conviction"];

pub(crate) struct Report<'a> {
    pub(crate) baskets: &'a Baskets<String>,
    pub(crate) miner: &'a Miner,
    pub(crate) csv: bool,
    pub(crate) show: usize,
}

/// A list of names in JSON.
struct Items<'a>(Itemset<'a, String>);

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.items())
    }
}

#[derive(Serialize)]
struct ItemsetRow<T> {
    items: T,
    count: usize,
    support: f64,
}

#[derive(Serialize)]
struct RuleRow<T> {
    antecedent: T,
    consequent: T,
    count: usize,
    support: f64,
    confidence: f64,
    lift: f64,
    leverage: f64,
    conviction: Option<f64>,
}

fn itemset_row<'a, T>(
    set: Itemset<'a, String>,
    form: fn(Itemset<'a, String>) -> T,
) -> ItemsetRow<T> {
    ItemsetRow { items: form(set), count: set.count(), support: set.support() }
}

fn rule_row<'a, T>(rule: Rule<'a, String>, form: fn(Itemset<'a, String>) -> T) -> RuleRow<T> {
    RuleRow {
        antecedent: form(rule.antecedent),
        consequent: form(rule.consequent),
        count: rule.count(),
        support: rule.support(),
        confidence: rule.confidence(),
        lift: rule.lift(),
        leverage: rule.leverage(),
        conviction: rule.conviction(),
    }
}

fn cell(set: Itemset<'_, String>) -> String {
    inert(&set.to_string()).into_owned()
}

fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, 3))
}

impl Report<'_> {
    pub(crate) fn count(&self, output: &mut Output, n_itemsets: u64) -> io::Result<()> {
        let min_count = self.min_count(None);
        match output.is_json() {
            true => output.json(self.without_rules(n_itemsets, min_count)),
            false => self.summary(output, n_itemsets, min_count),
        }
    }

    pub(crate) fn itemsets(
        &self,
        output: &mut Output,
        itemsets: &Itemsets<String>,
    ) -> io::Result<()> {
        let (n_itemsets, min_count) =
            (itemsets.len() as u64, self.min_count(itemsets.iter().next_back()));
        if output.is_json() {
            let rows = itemsets.iter().map(|set| itemset_row(set, Items));
            return output.json_with_list(
                self.without_rules(n_itemsets, min_count),
                "itemsets",
                rows,
            );
        }
        if self.csv {
            return records::write(
                output.raw(),
                &["items", "count", "support"],
                itemsets.iter().map(|set| itemset_row(set, cell)),
            );
        }
        self.summary(output, n_itemsets, min_count)?;
        let rows = itemsets
            .iter()
            .map(|set| vec![set.to_string(), set.count().to_string(), percent(set.support())]);
        self.table(
            output,
            "Itemsets, commonest first",
            &["items", "baskets", "support"],
            "lrr",
            rows,
        )
    }

    /// The rules or, if there is a `basket`, what they recommend for it.
    pub(crate) fn rules(
        &self,
        output: &mut Output,
        rules: &Rules<String>,
        basket: &[String],
    ) -> io::Result<()> {
        let (n_itemsets, min_count) =
            (rules.n_itemsets() as u64, Some(self.miner.threshold(rules.n_baskets())));
        let recommended = (!basket.is_empty()).then(|| rules.recommend(basket));
        if output.is_json() {
            let mut object = self.counts(n_itemsets, min_count);
            if let Some(recommended) = recommended {
                let entries = recommended
                    .iter()
                    .map(|next| json!({ "item": next.item, "rule": rule_row(next.rule, Items) }));
                object["recommendations"] = entries.collect();
            }
            return output.json_with_list(
                object,
                "rules",
                rules.iter().map(|rule| rule_row(rule, Items)),
            );
        }
        if self.csv {
            let header = [&["item", "antecedent", "consequent"], &MEASURES[..]].concat();
            return match recommended {
                Some(list) => records::write(
                    output.raw(),
                    &header,
                    list.iter().map(|next| (inert(next.item), rule_row(next.rule, cell))),
                ),
                None => records::write(
                    output.raw(),
                    &header[1..],
                    rules.iter().map(|rule| rule_row(rule, cell)),
                ),
            };
        }
        self.summary(output, n_itemsets, min_count)?;
        let row = |first: String, second: String, rule: Rule<'_, String>| {
            let lift = format!("{:.2}", rule.lift());
            vec![
                first,
                second,
                rule.count().to_string(),
                percent(rule.support()),
                format!("{:.1}%", 100.0 * rule.confidence()),
                lift,
            ]
        };
        let header = |first, second| [first, second, "baskets", "support", "confidence", "lift"];
        if let Some(recommended) = recommended {
            let rows = recommended
                .iter()
                .map(|next| row(next.item.clone(), next.rule.antecedent.to_string(), next.rule));
            return self.table(
                output,
                &format!("What goes with {}", basket.join(", ")),
                &header("item", "because of"),
                "llrrrr",
                rows,
            );
        }
        let title = format!(
            "{} with confidence {} or more, by lift",
            count(rules.len(), "rule"),
            percent(self.miner.min_confidence)
        );
        let rows = rules
            .iter()
            .map(|rule| row(rule.antecedent.to_string(), format!("-> {}", rule.consequent), rule));
        self.table(output, &title, &header("if", "   then"), "llrrrr", rows)
    }

    /// The threshold. The commonest few itemsets have that of the `last`.
    fn min_count(&self, last: Option<Itemset<'_, String>>) -> Option<usize> {
        match self.miner.top_k {
            Some(_) => last.map(Itemset::count),
            None => Some(self.miner.threshold(self.baskets.n_baskets())),
        }
    }

    fn counts(&self, n_itemsets: u64, min_count: Option<usize>) -> Value {
        let (n_baskets, n_items) = (self.baskets.n_baskets(), self.baskets.items().len());
        json!({ "n_baskets": n_baskets, "n_items": n_items, "n_itemsets": n_itemsets, "min_count": min_count })
    }

    fn without_rules(&self, n_itemsets: u64, min_count: Option<usize>) -> Value {
        let mut object = self.counts(n_itemsets, min_count);
        object["rules"] = json!([]);
        object
    }

    fn summary(
        &self,
        output: &mut Output,
        n_itemsets: u64,
        min_count: Option<usize>,
    ) -> io::Result<()> {
        let n_baskets = self.baskets.n_baskets();
        let noun = match self.miner.kind {
            Kind::Frequent => "itemset",
            Kind::Closed => "closed itemset",
            Kind::Maximal => "maximal itemset",
        };
        let within = |least| {
            format!(
                " in {} or more ({})",
                count(least, "basket"),
                percent(least as f64 / n_baskets as f64)
            )
        };
        let found = count(n_itemsets as usize, noun) + &min_count.map(within).unwrap_or_default();
        output.section(
            format!(
                "{} of {}",
                count(n_baskets, "basket"),
                count(self.baskets.items().len(), "item")
            ),
            found,
        )
    }

    fn table(
        &self,
        output: &mut Output,
        title: &str,
        header: &[&str],
        align: &str,
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let n_rows = rows.len();
        if n_rows == 0 {
            return output.section(
                title,
                "None. A lower --min-support or another looser threshold may find some.",
            );
        }
        output.section(title, headed(align, header, rows.take(self.show)))?;
        if n_rows > self.show {
            output.flush()?;
            notice(format_args!(
                "showing {} of {}; --show N or --csv gives more",
                self.show,
                count(n_rows, "result")
            ));
        }
        Ok(())
    }
}
