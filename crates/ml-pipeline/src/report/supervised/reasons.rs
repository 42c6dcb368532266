//! What a model's predictions rest on.

use ml_core::Result;
use ml_data::{Column, Table};
use ml_eval::{PartialDependence, Permutation};
use ml_plot::words::{listed, number, quoted, shortened};
use ml_plot::{self as plot, Axis, Bar, Line, Node, Page};

use super::classes::class_to_find;
use super::slices;
use crate::models::tree_names;
use crate::report::{about, highest_in_order, sample};
use crate::{AnyClassifierModel, AnyRegressorModel, Insights, Learned, TableModel};

/// The most columns that are shuffled, and about how many rows that may take to predict.
const MAX_SHUFFLED: usize = 64;
const MAX_PREDICTIONS: usize = 60_000;
const N_REPEATS: usize = 3;
const MAX_BARS: usize = 14;
const MAX_CLASSES: usize = 6;
const MAX_TERMS: usize = 25;
const TREE_LEVELS: usize = 3;

pub(super) fn add(
    page: &mut Page,
    model: &TableModel,
    insights: &Insights,
    train: &Table,
    test: Option<&Table>,
) -> Result<()> {
    page.section("What it has learnt");
    let columns = about::used_columns(model, train)?;
    let ranked = match columns[..] {
        [only] => vec![only],
        _ => {
            let names =
                add_importances(page, model, insights, columns.len(), test.unwrap_or(train))?;
            names.iter().map(|name| train.column(name)).collect::<Result<_>>()?
        }
    };
    if model.labels().is_empty() {
        slices::add_curve(page, model, train, test, None)?;
    } else {
        slices::add_regions(page, model, &ranked, train, test)?;
    }
    if columns.len() > 1 || !model.labels().is_empty() || columns[0].as_numbers().is_none() {
        add_dependence(page, model, &ranked, train)?;
    }
    add_words(page, insights);
    about::losses(page, insights)?;
    add_tree(page, model)?;
    add_coefficients(page, insights);
    Ok(())
}

/// By shuffling where that is quick, or else by the model's own measure. Returns the columns that
/// matter, the most important first.
fn add_importances(
    page: &mut Page,
    model: &TableModel,
    insights: &Insights,
    n_columns: usize,
    scored: &Table,
) -> Result<Vec<String>> {
    let most_rows = (MAX_PREDICTIONS / (N_REPEATS * n_columns)).min(2_000);
    let rows = scored.select_rows(&sample(scored.n_rows(), most_rows))?;
    // On a few rows the score may be undefined, or no shuffle may change it.
    let shuffled = (n_columns <= MAX_SHUFFLED && rows.n_rows() >= 8)
        .then(|| model.permutation_importance(&rows, &Permutation::new().n_repeats(N_REPEATS)).ok())
        .flatten()
        .filter(|found| found.columns.iter().any(|column| column.mean > 0.0));
    let (axis, caption, all): (Axis, _, Vec<_>) = match shuffled {
        Some(found) => (
            Axis::from(&format!("Fall in {} when it is shuffled", found.metric)),
            format!("Each column was shuffled {N_REPEATS} times among {} of the scored rows; the lines show the spread. Columns that are alike stand in for each other, and so look small.", number(rows.n_rows() as f64, 1)),
            found.columns.into_iter().map(|column| (column.name, column.mean, column.std)).collect(),
        ),
        None => (
            Axis::shares("Share of the gain from splits"),
            "By the model’s own measure, on its training rows, which favours columns with many values.".into(),
            insights.importances.iter().map(|(name, value)| (name.clone(), *value, f64::NAN)).collect(),
        ),
    };
    let Some(&(_, top, _)) = all.first().filter(|first| first.1 > 0.0) else {
        return Ok(Vec::new());
    };
    let bar = |(name, mean, std): &(String, f64, f64)| {
        Bar::new(name, *mean).interval(mean - std, mean + std)
    };
    let bars = Vec::from_iter(all.iter().take(MAX_BARS).map(bar));
    let title = if all.len() > MAX_BARS {
        format!("The {MAX_BARS} most important columns")
    } else {
        "The importance of each column".into()
    };
    page.picture(plot::bars(&title, axis, &bars), caption);
    // A score that hardly falls, for its spread, says nothing of a column.
    let leading = all
        .iter()
        .take(3)
        .filter(|(_, mean, std)| *mean >= top / 3.0 && *mean > 2.0 * std.max(0.0));
    let leading = listed(leading.map(|(name, ..)| quoted(name)), 3);
    if !leading.is_empty() {
        page.say(format!("It leans most on {leading}."));
    }
    Ok(all.into_iter().filter(|column| column.1 > 0.0).map(|column| column.0).collect())
}

/// The partial dependence on the two most important columns that can be drawn.
fn add_dependence(
    page: &mut Page,
    model: &TableModel,
    ranked: &[&Column],
    train: &Table,
) -> Result<()> {
    let (n_classes, target) = (model.labels().len(), model.target().unwrap_or_default());
    if n_classes > MAX_CLASSES || (n_classes > 0 && !model.has_probabilities()) {
        return Ok(());
    }
    let totals = model.truth(train)?.classes().map(|classes| classes.totals(None));
    let only = totals.map_or(Some(0), |totals| (n_classes == 2).then(|| class_to_find(&totals)));
    let axis = match (n_classes, only) {
        (0, _) => Axis::from(&format!("Mean predicted {target}")),
        (_, Some(class)) => {
            Axis::shares(&format!("Mean probability of {}", quoted(&model.labels()[class])))
                .including(0.0)
        }
        (_, None) => Axis::shares("Mean probability").including(0.0),
    };
    let is_text = |column: &Column| {
        model.schema().text_fields().iter().any(|field| field.name == column.name())
    };
    let drawable = ranked
        .iter()
        .filter(|column| !is_text(column) && (only.is_some() || column.as_numbers().is_some()));
    let rows = train.select_rows(&sample(train.n_rows(), 2_000))?;
    for name in drawable.take(2).map(|column| column.name()) {
        let Ok(found) =
            model.partial_dependence(&rows, name, &PartialDependence::new().max_rows(300))
        else {
            continue;
        };
        let title = format!("How the prediction follows {}", quoted(name));
        let picture = match (&found.values, only) {
            (Some(x), Some(output)) => plot::lines(
                &title,
                name,
                axis.clone(),
                &[Line::new("", &x[..], &found.means[output][..])],
            )?,
            (Some(x), None) => {
                let lines = found
                    .outputs
                    .iter()
                    .zip(&found.means)
                    .map(|(class, means)| Line::new(class, &x[..], &means[..]));
                plot::lines(&title, name, axis.clone(), &Vec::from_iter(lines))?
            }
            (None, _) => {
                let dots = found
                    .labels
                    .iter()
                    .zip(&found.means[only.unwrap_or(0)])
                    .map(|(label, &mean)| Bar::new(label, mean));
                plot::dots(&title, axis.clone(), &Vec::from_iter(dots))
            }
        };
        page.picture(picture, "If every row had this value, and kept its others. It shows the model, and not a cause.");
    }
    Ok(())
}

fn add_words(page: &mut Page, insights: &Insights) {
    let lists = || insights.words.iter().filter(|words| !words.terms.is_empty());
    if lists().count() > 2 {
        let mut table = plot::Table::new(
            "The words that speak for each class",
            &["Class", "Words, heaviest first"],
        );
        for words in lists() {
            let terms =
                Vec::from_iter(words.terms.iter().take(10).map(|(term, _)| shortened(term, 24)));
            table.row([words.towards.clone().unwrap_or_default(), terms.join(", ")]);
        }
        return page.table(table, "");
    }
    let is_directed = |words: &&crate::Words| words.towards.is_some();
    if let Some(words) = lists().find(is_directed) {
        let (towards, terms) =
            (quoted(words.towards.as_deref().unwrap_or_default()), words.terms.iter().take(3));
        page.say(format!(
            "The words that speak most for {towards} are {}.",
            listed(terms.map(|(term, _)| quoted(term)), 3)
        ));
    }
    for words in lists() {
        let title = words.towards.as_ref().map_or("The most important words".into(), |class| {
            format!("Words that speak for {}", quoted(class))
        });
        let bars = Vec::from_iter(
            words.terms.iter().take(MAX_BARS).map(|(term, weight)| Bar::new(term, *weight)),
        );
        page.picture(plot::bars(&title, "Weight in the model", &bars), "");
    }
}

fn add_tree(page: &mut Page, model: &TableModel) -> Result<()> {
    // Long names would crowd the thresholds and the counts out of their boxes.
    let names = || {
        let names = tree_names(&model.features(), model.labels());
        let [features, classes] = [(&names.features, 22), (&names.classes, 15)]
            .map(|(all, most)| Vec::from_iter(all.iter().map(|name| shortened(name, most))));
        names.features(features).classes(classes)
    };
    let top = match model.learned() {
        Learned::Classifier { model, .. } if let AnyClassifierModel::Tree(tree) = model.inner() => {
            tree.rules(&names()).top(TREE_LEVELS)
        }
        Learned::Regressor { model, .. } if let AnyRegressorModel::Tree(tree) = model.inner() => {
            tree.rules(&names()).top(TREE_LEVELS)
        }
        _ => return Ok(()),
    };
    let node = |node: ml_tree::RuleNode| Node {
        depth: node.depth,
        condition: node.condition.unwrap_or("all training rows".into()),
        outcome: node.outcome,
        class: node.class,
        goes_on: node.depth == TREE_LEVELS && !node.is_leaf,
    };
    let nodes = Vec::from_iter(top.into_iter().map(node));
    let more = if nodes.iter().any(|node| node.goes_on) { " It goes on at the dots." } else { "" };
    page.picture(plot::tree(&nodes)?, format!("Each box has the test that leads to it, and the answer for the training rows in it.{more}"));
    Ok(())
}

fn add_coefficients(page: &mut Page, insights: &Insights) {
    let sets = &insights.coefficients[..];
    let Some(first) =
        sets.first().filter(|first| sets.len() <= MAX_CLASSES && !first.terms.is_empty())
    else {
        return;
    };
    let name = |class: &str| {
        if class.is_empty() { "Coefficient".into() } else { format!("For {}", quoted(class)) }
    };
    let header =
        Vec::from_iter(["Term".into()].into_iter().chain(sets.iter().map(|set| name(&set.class))));
    let mut table = plot::Table::new("Coefficients", &header);
    table.row(
        ["intercept".into()].into_iter().chain(sets.iter().map(|set| number(set.intercept, 4))),
    );
    let shown = highest_in_order(
        (0..first.terms.len()).map(|at| f64::from(sets.iter().any(|set| set.terms[at].1 != 0.0))),
        MAX_TERMS,
    );
    for at in shown {
        table.row(
            [first.terms[at].0.clone()]
                .into_iter()
                .chain(sets.iter().map(|set| number(set.terms[at].1, 4))),
        );
    }
    let some = if first.terms.len() > MAX_TERMS {
        format!(" These are {MAX_TERMS} of {} terms.", number(first.terms.len() as f64, 1))
    } else {
        String::new()
    };
    page.table(
        table,
        format!("In the columns’ own units, so their sizes cannot be compared.{some}"),
    );
}
