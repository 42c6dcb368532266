//! A tree as readable rules.

use std::fmt::{self, Display, Formatter};

use ml_core::math::argmax;

use super::{Branch, Child, Test, Tree};

/// Deeper rules are not indented further, so that the text grows in step with the tree.
const MAX_INDENT: usize = 40;

/// What to call columns, categories and classes. Whatever is left out goes by its number.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The name of each column.
    pub features: Vec<String>,
    /// The names of each column's categories; empty for a numeric column.
    pub categories: Vec<Vec<String>>,
    /// The name of each class.
    pub classes: Vec<String>,
}

impl Names {
    /// Names the columns.
    #[must_use]
    pub fn features(self, names: impl IntoIterator<Item = impl Display>) -> Self {
        Self { features: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// Names the classes.
    #[must_use]
    pub fn classes(self, names: impl IntoIterator<Item = impl Display>) -> Self {
        Self { classes: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }
}

/// A tree's rules, to print.
#[derive(Clone, Debug)]
pub struct Rules<'a> {
    tree: &'a Tree,
    names: Names,
    classifies: bool,
    max_depth: usize,
}

/// One node of a tree, in words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleNode {
    /// The number of tests above it.
    pub depth: usize,
    /// The test that leads to it; the root has none.
    pub condition: Option<String>,
    /// What it would predict as a leaf.
    pub outcome: String,
    /// The commonest class in it, if the tree classifies.
    pub class: Option<usize>,
    /// False if the tree splits it further.
    pub is_leaf: bool,
}

impl<'a> Rules<'a> {
    pub(crate) fn new(tree: &'a Tree, names: &Names, classifies: bool) -> Self {
        Self { tree, names: names.clone(), classifies, max_depth: usize::MAX }
    }

    /// Shows only the first `max_depth` levels of tests.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// The root and the nodes under the first `n_levels` of tests, each ahead of its branches, to draw.
    /// Each level takes a pass over the tree.
    pub fn top(&self, n_levels: usize) -> Vec<RuleNode> {
        let (mut nodes, mut pending) = (Vec::new(), vec![(self.tree.root(), None, None, 0)]);
        while let Some((child, condition, weight, depth)) = pending.pop() {
            let (values, weight) = self.mean_below(child, weight);
            let (outcome, is_leaf) = (self.outcome(&values, weight), child.as_split().is_none());
            let class = self.classifies.then(|| argmax(&values));
            nodes.push(RuleNode { depth, condition, outcome, class, is_leaf });
            if let Some(split) = child.as_split().filter(|_| depth < n_levels) {
                let branch = self.tree.branch(split);
                for (side, condition) in self.conditions(&branch).into_iter().enumerate().rev() {
                    let (child, weight) = (branch.children[side], branch.weights[side]);
                    pending.push((child, Some(condition), Some(weight), depth + 1));
                }
            }
        }
        nodes
    }

    /// The mean of the leaves under a node, and their weight. That of a lone root is not known.
    fn mean_below(&self, node: Child, weight: Option<f64>) -> (Vec<f64>, Option<f64>) {
        let Some(split) = node.as_split() else {
            return (self.tree.leaf_values(node).into(), weight);
        };
        let total: f64 = self.tree.branch(split).weights.iter().sum();
        let (mut means, mut pending) = (Vec::new(), vec![(node, total)]);
        while let Some((child, weight)) = pending.pop() {
            if let Some(split) = child.as_split() {
                let branch = self.tree.branch(split);
                pending.extend(branch.children.into_iter().zip(branch.weights));
            } else {
                let values = self.tree.leaf_values(child);
                means.resize(values.len(), 0.0);
                means
                    .iter_mut()
                    .zip(values)
                    .for_each(|(mean, value)| *mean += weight / total * value);
            }
        }
        (means, Some(total))
    }

    /// The conditions of the left and the right child.
    fn conditions(&self, branch: &Branch) -> [String; 2] {
        let feature = branch.feature;
        let name = name_of(&self.names.features, feature, "x");
        match branch.test {
            Test::AtMost { threshold, .. } if threshold.is_infinite() => {
                let mut sides = [format!("{name} is missing"), format!("{name} is not missing")];
                sides.rotate_left(usize::from(threshold > 0.0));
                sides
            }
            Test::AtMost { threshold, missing_right } => {
                let threshold = number(threshold, 12);
                let mut sides = [format!("{name} <= {threshold}"), format!("{name} > {threshold}")];
                // Missing values follow the heavier child unless the rule says otherwise.
                if missing_right != (branch.weights[1] >= branch.weights[0]) {
                    sides[usize::from(missing_right)].push_str(" or missing");
                }
                sides
            }
            Test::OneOf(ref listed) => {
                let names = self.names.categories.get(feature).map_or(&[][..], Vec::as_slice);
                let listed: Vec<_> =
                    listed.iter().map(|&c| name_of(names, c as usize, "")).collect();
                match listed.as_slice() {
                    [only] => [format!("{name} is {only}"), format!("{name} is not {only}")],
                    _ => ["in", "not in"]
                        .map(|verb| format!("{name} {verb} {{{}}}", listed.join(", "))),
                }
            }
        }
    }

    fn outcome(&self, values: &[f64], weight: Option<f64>) -> String {
        let rows = weight.map(rows);
        if !self.classifies {
            let rows = rows.map(|rows| format!(" ({rows})")).unwrap_or_default();
            return format!("{}{rows}", number(values[0], 6));
        }
        let class = argmax(values);
        let rows = rows.map(|rows| format!(" of {rows}")).unwrap_or_default();
        let name = name_of(&self.names.classes, class, "class ");
        format!("{name} ({:.0}%{rows})", 100.0 * values[class])
    }
}

impl Display for Rules<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.tree.splits.is_empty() {
            return writeln!(
                f,
                "always {}",
                self.outcome(self.tree.leaf_values(self.tree.root()), None)
            );
        }
        let mut pending = vec![(0, 1, 0), (0, 0, 0)];
        while let Some((split, side, depth)) = pending.pop() {
            let branch = self.tree.branch(split);
            let (child, weight) = (branch.children[side], branch.weights[side]);
            write!(f, "{}", "|  ".repeat(depth.min(MAX_INDENT)))?;
            if depth > MAX_INDENT {
                write!(f, "[{depth}] ")?;
            }
            write!(f, "{}", self.conditions(&branch)[side])?;
            match child.as_split() {
                None => {
                    writeln!(f, ": {}", self.outcome(self.tree.leaf_values(child), Some(weight)))?
                }
                Some(_) if depth + 1 >= self.max_depth => writeln!(f, ": ... ({})", rows(weight))?,
                Some(child) => {
                    pending.extend([(child, 1, depth + 1), (child, 0, depth + 1)]);
                    writeln!(f)?;
                }
            }
        }
        Ok(())
    }
}

fn name_of(names: &[String], index: usize, prefix: &str) -> String {
    names.get(index).cloned().unwrap_or_else(|| format!("{prefix}{index}"))
}

fn rows(weight: f64) -> String {
    match weight {
        1.0 => "1 row".into(),
        _ if weight.fract() == 0.0 => format!("{weight} rows"),
        _ => format!("weight {}", number(weight, 4)),
    }
}

/// Rounds to `digits` significant ones, without trailing zeros.
fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}
