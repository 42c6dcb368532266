//! The k commonest itemsets: find the threshold by counting, which is cheap, and list only then.

use ml_core::Result;

use crate::Algorithm;
use crate::search::Search;
use crate::sets::Sets;

/// Listing this many itemsets too many costs less than counting again.
const SPARE: u64 = 20_000;

pub(crate) fn commonest(search: &Search<'_>, k: usize) -> Result<Sets> {
    let quiet = search.context.quiet();
    let most = (k as u64).saturating_mul(2).saturating_add(SPARE);
    // The number of itemsets, or any number above `most`.
    let count = |min_count, max_len| -> Result<u64> {
        let probe =
            Search { min_count, max_len, algorithm: Algorithm::Eclat, context: &quiet, ..*search };
        let budget = probe.budget(most);
        probe
            .run(&budget, None)
            .or_else(|error| if budget.found() > most { Ok(()) } else { Err(error) })?;
        Ok(budget.found())
    };
    let list = |min_count, min_len, max_len| {
        let max_results = search.max_results.saturating_mul(2).saturating_add(SPARE as usize);
        Search { min_count, min_len, max_len, max_results, ..*search }.list()
    };
    let first_k = |mut sets: Sets| {
        sets.truncate(k);
        sets
    };

    // At `high` there are fewer than k itemsets. `low` gives far more, once one is known.
    let (mut low, mut high) = (None, search.baskets.counts.first().map_or(1, |most| most + 1));
    let tied = loop {
        let tried = match low {
            None => (high / 2).max(search.min_count),
            Some(low) if low + 1 == high => break low,
            Some(low) => u32::midpoint(low, high),
        };
        match count(tried, search.max_len)? {
            found if found > most => low = Some(tried),
            found if found < k as u64 && tried > search.min_count => high = tried,
            _ => return list(tried, search.min_len, search.max_len).map(first_k),
        }
    };
    // A great many itemsets share the last count, and the shortest of them come first.
    let mut len = search.min_len;
    while count(tied, len)? < k as u64 {
        len += 1;
    }
    let mut sets = list(tied, search.min_len, len)?;
    sets.append(&list(high, len + 1, search.max_len)?);
    sets.sort(search.baskets.codes.len());
    Ok(first_k(sets))
}
