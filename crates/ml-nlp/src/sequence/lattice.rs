//! The forward-backward algorithm: how likely each label is at each word, over all paths.

/// Paths with a smaller share of the probability so far are not followed.
const NEGLIGIBLE: f32 = 1e-5;

/// Buffers that serve one sentence after another.
#[derive(Default)]
pub(super) struct Lattice {
    forward: Vec<f32>,
    totals: Vec<f32>,
    backward: Vec<f32>,
    onward: Vec<f32>,
}

impl Lattice {
    /// Adds `sign` times the probability of each label of each word to `singles`, and of each pair of
    /// neighbouring labels, divided by its transition, to `pairs`.
    ///
    /// `potentials` and `transitions` are exponentials of scores, in rows of `width`.
    pub(super) fn add_expectations(
        &mut self,
        (potentials, transitions, width): (&[f32], &[f32], usize),
        sign: f32,
        singles: &mut [f32],
        pairs: &mut [f32],
    ) {
        self.go_forward(potentials, transitions, width);
        self.backward.clear();
        self.backward.resize(width, 1.0);
        for (word, total) in self.totals.iter().enumerate().rev() {
            let here = word * width..(word + 1) * width;
            let (forward, potentials) = (&self.forward[here.clone()], &potentials[here.clone()]);
            for ((single, ahead), back) in singles[here].iter_mut().zip(forward).zip(&self.backward)
            {
                *single += sign * ahead * back;
            }
            let Some(before) = word.checked_sub(1) else { break };
            self.onward.clear();
            self.onward
                .extend(potentials.iter().zip(&self.backward).map(|(p, back)| p * back / total));
            self.backward.fill(0.0);
            let rows = transitions.chunks_exact(width).zip(pairs.chunks_exact_mut(width));
            let reached = self.forward[before * width..].iter().zip(&mut self.backward);
            for ((transition, pair), (&share, back)) in rows.zip(reached) {
                if share > 0.0 {
                    *back = transition.iter().zip(&self.onward).map(|(a, b)| a * b).sum();
                    add_scaled(pair, sign * share, &self.onward);
                }
            }
        }
    }

    fn go_forward(&mut self, potentials: &[f32], transitions: &[f32], width: usize) {
        self.totals.clear();
        self.forward.clear();
        self.forward.resize(potentials.len(), 0.0);
        let mut before: Option<&[f32]> = None;
        for (shares, potentials) in
            self.forward.chunks_exact_mut(width).zip(potentials.chunks(width))
        {
            match before {
                None => shares.fill(1.0),
                Some(before) => {
                    let steps = before.iter().zip(transitions.chunks_exact(width));
                    steps
                        .filter(|step| *step.0 > 0.0)
                        .for_each(|(&by, row)| add_scaled(shares, by, row));
                }
            }
            shares.iter_mut().zip(potentials).for_each(|(share, potential)| *share *= potential);
            let total: f32 = shares.iter().sum();
            for share in shares.iter_mut() {
                *share = if *share < NEGLIGIBLE * total { 0.0 } else { *share / total };
            }
            self.totals.push(total);
            before = Some(shares);
        }
    }
}

/// Rows are a multiple of this long, so that loops over them have no remainder.
pub(super) const STEP: usize = 4;

#[inline(always)]
pub(super) fn add_scaled(sum: &mut [f32], scale: f32, values: &[f32]) {
    for (sum, values) in sum.as_chunks_mut::<STEP>().0.iter_mut().zip(values.as_chunks::<STEP>().0)
    {
        *sum = std::array::from_fn(|lane| sum[lane] + scale * values[lane]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expectations_equal_sums_over_every_path() {
        let value = |at: usize| 0.2 + (at * at % 7) as f32;
        let potentials: Vec<f32> = (0..12).map(value).collect();
        let transitions: Vec<f32> = (3..19).map(value).collect();
        let (mut singles, mut pairs) = ([0.0; 12], [0.0; 16]);
        Lattice::default().add_expectations(
            (&potentials, &transitions, 4),
            1.0,
            &mut singles,
            &mut pairs,
        );

        let paths = (0..64).map(|path| {
            (
                [path % 4, 4 + path / 4 % 4, 8 + path / 16],
                [path % 4 * 4 + path / 4 % 4, path / 4 % 4 * 4 + path / 16],
            )
        });
        let weight = |(labels, steps): ([usize; 3], [usize; 2])| -> f32 {
            labels.map(|at| potentials[at]).iter().chain(&steps.map(|at| transitions[at])).product()
        };
        let total: f32 = paths.clone().map(weight).sum();
        for path in paths {
            path.0.iter().for_each(|&at| singles[at] -= weight(path) / total);
            path.1.iter().for_each(|&at| pairs[at] -= weight(path) / total / transitions[at]);
        }
        assert!(singles.iter().chain(&pairs).all(|error| error.abs() < 1e-5));
    }
}
