//! Reports the itemsets in finished trees.

use ml_core::Result;

use super::{Path, Tree};
use crate::Kind;
use crate::data::{Bits, Column};
use crate::sink::Sink;

/// `bits` holds every partner of the root, if only closed or maximal itemsets are wanted.
pub(super) fn report_tree(sink: &mut Sink<'_>, tree: &Tree, bits: Option<&Bits>) -> Result<()> {
    let mut path = bits.map(|bits| Path::new(bits, tree, sink.search));
    report_below(sink, tree, 0, 0, &mut path)
}

fn report_below(
    sink: &mut Sink<'_>,
    tree: &Tree,
    depth: usize,
    node: usize,
    path: &mut Option<Path<'_>>,
) -> Result<()> {
    let (item, count) = (tree.levels[depth].items[node], tree.levels[depth].counts[node]);
    let is_perfect = |child: &usize| tree.levels[depth + 1].counts[*child] == count;
    let (children, n_optional) = (tree.children(depth, node), sink.optional.len());
    sink.prefix.push(item);
    let perfect = children.clone().filter(is_perfect);
    sink.optional.extend(perfect.map(|child| tree.levels[depth + 1].items[child]));

    let mut extends_to =
        |bar| path.as_mut().is_some_and(|path| extends(sink, bar, depth, item, path));
    // Whatever extends this node perfectly, and is not below it, extends all that is below it.
    let is_closed = !extends_to(count);
    let is_wanted =
        is_closed && !(sink.search.kind == Kind::Maximal && extends_to(sink.search.min_count));
    if is_wanted { sink.report(count) } else { sink.step() }?;
    if is_closed {
        for child in children.filter(|child| !is_perfect(child)) {
            report_below(sink, tree, depth + 1, child, path)?;
        }
    }
    sink.prefix.pop();
    sink.optional.truncate(n_optional);
    Ok(())
}

/// Whether the prefix, which ends with `item`, shares `bar` baskets with an item not yet in it.
fn extends(sink: &Sink<'_>, bar: u32, depth: usize, item: u32, path: &mut Path<'_>) -> bool {
    let Sink { prefix, optional, .. } = sink;
    if depth > 0 {
        path.step(depth, path.column(item));
    }
    let is_new =
        |column: &Column| !prefix.contains(&column.item) && !optional.contains(&column.item);
    path.bits.columns.iter().any(|column| {
        let count = if depth == 0 { column.count } else { path.step(depth + 1, column) };
        count >= bar && is_new(column)
    })
}
