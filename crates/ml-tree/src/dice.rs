//! Random numbers that belong to one node (SplitMix64, by Steele, Lea and Flood).
//!
//! A tree has tens of thousands of nodes that each need a handful of numbers, too few to start a ChaCha
//! stream for. A node's dice follow from its path alone, whichever thread reaches it, and when.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dice(u64);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ml_core::seed::derive(seed, 0))
    }

    /// Independent dice for the numbered part of this node's work.
    #[inline]
    pub(crate) fn fork(self, part: u64) -> Self {
        Self(Self(self.0 ^ (part + 1).wrapping_mul(0xd134_2543_de82_ef95)).next())
    }

    #[inline]
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A whole number in `0..end`.
    #[inline]
    pub(crate) fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.next()) * end as u128) >> 64) as usize
    }

    /// `count` different numbers in `0..end`, in rising order (Knuth's selection sampling).
    pub(crate) fn subset(mut self, count: usize, end: usize) -> Vec<usize> {
        if count == end {
            return (0..end).collect();
        }
        let mut chosen = Vec::with_capacity(count);
        for number in 0..end {
            if self.below(end - number) < count - chosen.len() {
                chosen.push(number);
            }
        }
        chosen
    }

    /// A number in `low..high`, however far apart or close they are.
    #[inline]
    pub(crate) fn between(&mut self, low: f64, high: f64) -> f64 {
        let share = (self.next() >> 11) as f64 / (1u64 << 53) as f64;
        let drawn = low * (1.0 - share) + high * share;
        if (low..high).contains(&drawn) { drawn } else { low }
    }
}
