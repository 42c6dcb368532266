//! Itemsets and rules.

use ml_assoc::{Baskets, Miner};

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let miner: Miner = race.settings()?;
        let mut items = race.vector("items").iter().map(|&item| item as u32);
        let (ends, starts) = (race.vector("ends"), [&[0.0], race.vector("ends")].concat());
        let basket =
            |(end, start): (&f64, f64)| items.by_ref().take((end - start) as usize).collect();
        let lists: Vec<Vec<u32>> = ends.iter().zip(starts).map(basket).collect();
        let baskets = || Baskets::new(lists.iter().map(|list| list.iter().copied()));
        match race.job() {
            "count" => race.time_fit(|| miner.count(&baskets()?), |&count| vec![count as f64]),
            "list" => race.time_fit(|| miner.itemsets(&baskets()?), |sets| vec![sets.len() as f64]),
            "rules" => race.time_fit(|| miner.rules(&baskets()?), |rules| vec![rules.len() as f64]),
            _ => race.unknown(),
        }
    })
}
