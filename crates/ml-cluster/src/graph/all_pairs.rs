//! For [small](Leaves::is_small) inputs, where measuring every pair in vectors, without a branch,
//! is quicker than searching.

use ml_core::scratch;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_neighbors::Leaves;

use super::{Edge, LEAF};

/// As many distances as stay in registers.
pub(crate) const FEW: usize = 8;

/// For each position, its `k`th least reduced distance, where `k` is at most [`FEW`].
pub(crate) fn k_distances(leaves: &Leaves<'_>, k: usize) -> Vec<f64> {
    let (n_rows, n_parts) = (leaves.rows().len(), leaves.n_leaves() * LEAF / 8);
    let (mut lists, mut lines) =
        (scratch::zeros::<[[f64; 8]; FEW]>(n_parts), scratch::zeros(8 * 8 * n_parts));
    lists.fill([[f64::INFINITY; 8]; FEW]);
    // Distances are symmetric, so a row's line has one for the list of each position.
    for from in Vec::from_iter(0..n_rows).chunks(8) {
        leaves.fill_reduced(from, leaves.n_leaves(), &mut lines);
        let parts = lines.as_chunks::<8>().0;
        simd::dispatch!(simd::level(), simd => {
            for (part, list) in lists[..n_rows.div_ceil(8)].iter_mut().enumerate() {
                let mut least = [f64x8::splat(simd, 0.0); FEW];
                least.iter_mut().zip(&*list).for_each(|(to, from)| *to = f64x8::load_array_ref(simd, from));
                for row in 0..from.len() {
                    let mut carried = f64x8::load_array_ref(simd, &parts[row * n_parts + part]);
                    for kept in &mut least {
                        (*kept, carried) = (kept.min(carried), kept.max(carried));
                    }
                }
                list.iter_mut().zip(&least).for_each(|(to, from)| from.store_array(to));
            }
        });
    }
    (0..n_rows).map(|position| lists[position / 8][k - 1][position % 8]).collect()
}

/// The spanning tree by Prim's method, between positions and with reduced lengths.
pub(super) fn prim(leaves: &Leaves<'_>, cores: &[f64]) -> Vec<Edge> {
    let (n_rows, padded) = (leaves.rows().len(), leaves.n_leaves() * LEAF);
    let mut room = [(); 4].map(|()| scratch::zeros::<f64>(padded));
    // For each position: its distance from the newest in the tree; the least length of an edge to
    // it, infinite once it is in the tree; its shortest edge to the tree; and that edge's other end.
    let [line, floors, lengths, ends] = room.each_mut().map(|room| &mut **room);
    floors[..cores.len()].copy_from_slice(cores);
    floors[n_rows..].fill(f64::INFINITY);
    lengths.fill(f64::INFINITY);
    let (mut edges, mut newest) = (Vec::with_capacity(n_rows), 0);
    for _ in 1..n_rows {
        let core = std::mem::replace(&mut floors[newest], f64::INFINITY);
        lengths[newest] = f64::INFINITY;
        leaves.fill_reduced(&[newest], leaves.n_leaves(), line);
        newest = simd::dispatch!(simd::level(), simd => {
            let (from, mut least) = (f64x8::splat(simd, newest as f64), f64x8::splat(simd, f64::INFINITY));
            let mut positions = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
            let (mut nearest, beyond) = (positions, least);
            let known = lengths.as_chunks_mut::<8>().0.iter_mut().zip(ends.as_chunks_mut::<8>().0);
            let offers = line.as_chunks::<8>().0.iter().zip(floors.as_chunks::<8>().0);
            for ((lengths, ends), (line, floors)) in known.zip(offers) {
                let offer = f64x8::load_array_ref(simd, line).max(f64x8::load_array_ref(simd, floors)).max(core);
                let before = f64x8::load_array_ref(simd, lengths);
                offer.simd_lt(before).select(from, f64x8::load_array_ref(simd, ends)).store_array(ends);
                let length = offer.min(before);
                length.store_array(lengths);
                nearest = length.simd_lt(least).select(positions, nearest);
                (least, positions) = (least.min(length), positions + 8.0);
            }
            least.simd_eq(least.reduce_min()).select(nearest, beyond).reduce_min() as usize
        });
        edges.push(Edge { ends: [ends[newest] as u32, newest as u32], height: lengths[newest] });
    }
    edges
}
