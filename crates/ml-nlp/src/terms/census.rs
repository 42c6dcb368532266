//! Counting every term of a corpus. Each thread numbers the terms of its own documents as it meets
//! them; the lists are then merged by sorting, so the result depends on no order or thread count.

use ml_core::{Context, Result, Stage, ensure};
use rayon::prelude::*;

use super::{Bags, Cutter, Recipe, Term, TermList, TermMap};

/// Less text than this is not worth a thread.
const SHARD_BYTES: usize = 1 << 15;

/// Cuts `documents` into at most one run a thread, of about equal bytes.
pub(crate) fn shards<'a>(mut documents: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    let total: usize = documents.iter().map(|document| document.len()).sum();
    if total < 2 * SHARD_BYTES {
        return vec![documents];
    }
    let share = total.div_ceil(rayon::current_num_threads()).max(SHARD_BYTES);
    let mut shards = Vec::new();
    while !documents.is_empty() {
        let mut bytes = 0;
        let has_room = |document: &&&str| {
            bytes += document.len();
            bytes - document.len() <= share
        };
        let len = documents.iter().take_while(has_room).count();
        shards.extend(documents.split_off(..len));
    }
    shards
}

/// One term of a corpus.
#[derive(Clone, Copy)]
pub(crate) struct Counted<'a> {
    pub(crate) text: &'a str,
    /// The documents that hold it.
    pub(crate) n_documents: usize,
    /// The times that it occurs.
    pub(crate) total: usize,
    /// Its place among the corpus's sorted terms.
    pub(crate) rank: usize,
}

/// The counts of a corpus.
pub(crate) struct Census(Vec<Shard>);

#[derive(Default)]
struct Shard {
    bags: Bags,
    names: TermList,
    tallies: Vec<Tally>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// One past the term's latest entry in the bags.
    latest: u32,
    n_documents: u32,
    total: usize,
}

impl Census {
    pub(crate) fn take(documents: &[&str], recipe: &Recipe<'_>, context: &Context) -> Result<Self> {
        let stage = context.stage("documents", documents.len());
        let count = |documents| Shard::count(documents, recipe, &stage);
        shards(documents).into_par_iter().map(count).collect::<Result<_>>().map(Self)
    }

    /// Shows `choose` every term in sorted order. Those that it leaves in the list are numbered in
    /// their new order, and returned with the documents' bags under those numbers.
    pub(crate) fn choose<T>(
        self,
        choose: impl FnOnce(&mut Vec<Counted<'_>>) -> Result<T>,
    ) -> Result<(T, Bags)> {
        let (mut terms, mut numbers) = self.merge();
        let mut number_of_rank = vec![Bags::DROPPED; terms.len()];
        let chosen = choose(&mut terms)?;
        (0..).zip(terms).for_each(|(number, term)| number_of_rank[term.rank] = number);
        let mut bags = Vec::from_iter(self.0.into_iter().map(|shard| shard.bags));
        bags.par_iter_mut().zip(&mut numbers).for_each(|(bags, numbers)| {
            numbers.iter_mut().for_each(|number| *number = number_of_rank[*number as usize]);
            bags.renumber(numbers);
        });
        Ok((chosen, Bags::concat(bags)))
    }

    /// The sorted terms, and for each shard the rank of each of its own.
    pub(crate) fn merge(&self) -> (Vec<Counted<'_>>, Vec<Vec<u32>>) {
        // Most terms differ in their first eight bytes, which sort as one number.
        let mut all: Vec<(u64, u32, u32)> = Vec::new();
        for (place, shard) in (0..).zip(&self.0) {
            let numbers = (0..shard.tallies.len() as u32).into_par_iter().with_min_len(1 << 12);
            all.par_extend(numbers.map(|number| (prefix(shard.name(number)), place, number)));
        }
        let name = |&(_, place, number): &(u64, u32, u32)| self.0[place as usize].name(number);
        all.par_sort_unstable_by_key(|item| item.0);
        all.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|run| run.sort_unstable_by_key(name));
        let mut ranks: Vec<_> = self.0.iter().map(|shard| vec![0; shard.tallies.len()]).collect();
        let mut terms = Vec::with_capacity(all.len());
        for same in all.chunk_by(|a, b| a.0 == b.0 && name(a) == name(b)) {
            let mut term =
                Counted { text: name(&same[0]), n_documents: 0, total: 0, rank: terms.len() };
            for &(_, place, number) in same {
                let tally = self.0[place as usize].tallies[number as usize];
                term.n_documents += tally.n_documents as usize;
                term.total += tally.total;
                ranks[place as usize][number as usize] = term.rank as u32;
            }
            terms.push(term);
        }
        (terms, ranks)
    }
}

fn prefix(term: &str) -> u64 {
    let first = term.bytes().take(8).zip((0..8).rev());
    first.fold(0, |prefix, (byte, place)| prefix | u64::from(byte) << (8 * place))
}

impl Shard {
    fn count(documents: &[&str], recipe: &Recipe<'_>, stage: &Stage<'_>) -> Result<Self> {
        let mut shard = Self { bags: Bags::for_documents(documents), ..Self::default() };
        let mut cutter = Cutter::new(recipe);
        let (mut known, mut numbers) = (TermMap::default(), Vec::new());
        for batch in documents.chunks(64) {
            for document in batch {
                numbers.clear();
                cutter.for_each_term(document, |term| {
                    numbers.push(known.get(term).unwrap_or_else(|| shard.meet(term, &mut known)));
                });
                shard.add(&numbers)?;
            }
            stage.advance(batch.len())?;
        }
        Ok(shard)
    }

    #[inline(never)]
    fn meet(&mut self, term: Term<'_>, known: &mut TermMap) -> u32 {
        let number = self.tallies.len() as u32;
        known.insert(term, number);
        self.names.push(term.as_str());
        self.tallies.push(Tally::default());
        number
    }

    /// Adds one document. Whether a term is new to it is a coin toss, so nothing branches on that.
    fn add(&mut self, numbers: &[u32]) -> Result<()> {
        let first = self.bags.entries.len();
        let most = first + numbers.len();
        ensure!(
            most <= i32::MAX as usize,
            Limit,
            "the documents hold over 2 billion terms for one thread; use fewer, or shorter n-grams"
        );
        self.bags.entries.resize(most, 0);
        let (entries, mut len) = (&mut self.bags.entries[..], first as u32);
        for &number in numbers {
            let tally = &mut self.tallies[number as usize];
            let is_new = tally.latest <= first as u32;
            len += u32::from(is_new);
            tally.latest = std::hint::select_unpredictable(is_new, len, tally.latest);
            tally.n_documents += u32::from(is_new);
            tally.total += 1;
            let entry = &mut entries[tally.latest as usize - 1];
            *entry = (*entry | u64::from(number) << 32) + 1;
        }
        self.bags.entries.truncate(len as usize);
        self.bags.end_document();
        Ok(())
    }

    fn name(&self, number: u32) -> &str {
        self.names.get(number as usize).unwrap_or_default()
    }
}
