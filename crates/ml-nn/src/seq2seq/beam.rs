//! Beam search, over several sources at once. A beam of width 1 is greedy decoding.

use ml_core::{Context, Result};

use super::network::{BOUNDARY, EncoderDecoder, Trace};
use crate::loss;

/// One output that the decoder found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hypothesis {
    /// The tokens, without the start and the end.
    pub tokens: Vec<u32>,
    /// The logarithm of the probability of these tokens and then the end.
    pub log_probability: f64,
}

/// An output that is still growing, or its next step.
#[derive(Clone, Copy)]
struct Branch {
    source: usize,
    log_probability: f64,
    code: u32,
    /// The place, in the step before, of the branch that it grew from.
    parent: usize,
}

/// The best outputs for each of the trace's sources, as codes. One that ends keeps its place in the
/// beam, and at `max_len` codes all must end.
pub(super) fn search(
    network: &EncoderDecoder,
    trace: &mut Trace,
    [width, max_len]: [usize; 2],
    context: &Context,
) -> Result<Vec<Vec<Hypothesis>>> {
    network.encode(trace);
    let mut found = vec![Vec::new(); trace.sources.len()];
    let root = |source| Branch { source, log_probability: 0.0, code: BOUNDARY, parent: 0 };
    let mut steps: Vec<Vec<Branch>> = vec![(0..found.len()).map(root).collect()];
    let mut options = Vec::new();
    while let Some(live) = steps.last().filter(|live| !live.is_empty()) {
        context.check()?;
        trace.targets.clear();
        live.iter().for_each(|branch| trace.targets.push([branch.code]));
        let scores = &mut network.decode(&|at| live[at].source, None, trace).values;
        loss::log_probabilities(scores);
        let n_codes = if steps.len() > max_len { 1 } else { scores.n_cols() };

        let (mut next, mut parent) = (Vec::new(), 0);
        for rivals in live.chunk_by(|a, b| a.source == b.source) {
            let source = rivals[0].source;
            for branch in rivals {
                options.extend(scores.row(parent)[..n_codes].iter().zip(0..).map(
                    |(&score, code)| {
                        let log_probability = branch.log_probability + f64::from(score);
                        Branch { source, log_probability, code, parent }
                    },
                ));
                parent += 1;
            }
            keep_best(&mut options, width - found[source].len());
            for branch in options.drain(..) {
                if branch.code == BOUNDARY {
                    found[source].push(trace_back(&steps, branch));
                } else {
                    next.push(branch);
                }
            }
        }
        let size = trace.states.n_cols();
        trace.states.reshape(next.len(), size);
        for (row, branch) in next.iter().enumerate() {
            trace
                .states
                .row_mut(row)
                .copy_from_slice(&trace.joined.values.row(branch.parent)[..size]);
        }
        steps.push(next);
    }
    for outputs in &mut found {
        outputs.sort_by(|a, b| b.log_probability.total_cmp(&a.log_probability));
    }
    Ok(found)
}

fn keep_best(options: &mut Vec<Branch>, count: usize) {
    if count < options.len() {
        options.select_nth_unstable_by(count - 1, |a, b| {
            b.log_probability.total_cmp(&a.log_probability)
        });
        options.truncate(count);
    }
}

fn trace_back(steps: &[Vec<Branch>], end: Branch) -> Hypothesis {
    let (mut tokens, mut place) = (Vec::new(), end.parent);
    for step in steps[1..].iter().rev() {
        tokens.push(step[place].code);
        place = step[place].parent;
    }
    tokens.reverse();
    Hypothesis { tokens, log_probability: end.log_probability }
}
