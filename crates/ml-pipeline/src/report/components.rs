//! The page on a reduction to fewer columns.

use ml_core::{Result, bail};
use ml_data::Table;
use ml_plot::words::{count, listed, percent, quoted};
use ml_plot::{self as plot, Page, Points};

use super::{Report, about, amount, highest, highest_in_order, map, sample, share};
use crate::{Components, Predictions, TableModel};

const MAX_ROWS: usize = 2_500;
/// The share of the variance that counts as most of it.
const MOST: f64 = 0.9;

impl Report {
    /// The components that a transformer, such as PCA, found in `table`.
    pub fn of_components(model: &TableModel, table: &Table) -> Result<Self> {
        let drawn = table.select_rows(&sample(table.n_rows(), MAX_ROWS))?;
        let Predictions::Features { names, values } = model.predict(&drawn)? else {
            bail!(Unsupported, "{} makes no components", model.name());
        };
        let (insights, width) = (model.insights(), names.len());
        let features = Vec::from_iter(model.features().into_iter().map(|feature| feature.name));
        let found = insights.components.clone().unwrap_or_default();
        let shares = found.explained_variance_ratio.as_deref().unwrap_or_default();
        let rebuilt = insights.figures.iter().find(|(name, _)| *name == "variance_explained");
        let mut page = opening(&found, rebuilt.map(|figure| figure.1), &features, width);
        page.topic("Components");
        page.topic(model.name());
        about::warn_unless_converged(&mut page, model);

        page.section("The components");
        if !shares.is_empty() {
            page.picture(plot::scree(shares), "Components after the bars level off add little.");
        }
        about::losses(&mut page, &insights)?;
        if width > 1 {
            let [x, y] =
                [0, 1].map(|at| Vec::from_iter(values.iter().skip(at).step_by(width).copied()));
            let axes = [0, 1].map(|at| map::component(at + 1, shares.get(at).copied()));
            let rows = Points { name: "", x: &x, y: &y };
            let picture =
                plot::scatter("The rows, by the first two", [&axes[0], &axes[1]], rows, None)?;
            let sampled =
                if table.n_rows() > MAX_ROWS { " These are a sample of the rows." } else { "" };
            page.picture(picture, format!("Rows that are alike lie together.{sampled}"));
        }
        if !found.loadings.is_empty() {
            add_loadings(&mut page, &found, &features)?;
        }
        about::add(&mut page, model, table, &amount(table.n_rows() as f64))?;
        Ok(Self(page))
    }
}

/// An autoencoder has no variance for each component, only the share that it has `rebuilt`.
fn opening(
    found: &Components,
    rebuilt: Option<f64>,
    features: &[String],
    n_components: usize,
) -> Page {
    let all = count(features.len(), "feature");
    let keeping = |n: usize, share: f64| {
        let (components, verb) = (count(n, "component"), if n == 1 { "keeps" } else { "keep" });
        Page::new(format!(
            "{components} {verb} {} of the variance in {all}",
            percent(share.max(0.0))
        ))
    };
    let Some(shares @ [first, ..]) = found.explained_variance_ratio.as_deref() else {
        let Some(rebuilt) = rebuilt else {
            return Page::new(format!("From {all} to {}", count(n_components, "component")));
        };
        let mut page = keeping(n_components, rebuilt);
        page.say("That is how much is left when the training rows are rebuilt from them; the mean alone keeps none.");
        return page;
    };
    let total = |n: usize| shares.iter().take(n).sum::<f64>();
    let enough = (1..shares.len()).find(|&n| total(n) >= MOST).unwrap_or(shares.len());
    let mut page = keeping(enough, total(enough));
    let even = percent(1.0 / features.len() as f64);
    page.say(format!(
        "The first alone keeps {}. If the features were unrelated and equally spread, each would keep {even}.",
        percent(*first)
    ));
    let sizes = Vec::from_iter(found.loadings[0].iter().map(|loading| loading.abs()));
    let heaviest = highest(sizes.iter().copied(), 3);
    let heavy = heaviest.iter().filter(|&&col| sizes[col] >= 0.5 * sizes[heaviest[0]]);
    page.say(format!(
        "It gives most weight to {}.",
        listed(heavy.map(|&col| quoted(&features[col])), 3)
    ));
    page.tile("Components", amount(n_components as f64), format!("from {all}"));
    page.tile("The first keeps", percent(*first), format!("an even share: {even}"));
    if shares.len() > 2 {
        page.tile("The first two keep", percent(total(2)), "");
    }
    if shares.len() > 1 {
        page.tile("All of them keep", percent(total(shares.len())), "");
    }
    page
}

fn add_loadings(page: &mut Page, found: &Components, features: &[String]) -> Result<()> {
    let shown = &found.loadings[..found.loadings.len().min(6)];
    let weight =
        |col: usize| shown.iter().fold(0.0, |most, loadings| loadings[col].abs().max(most));
    let cols = highest_in_order((0..features.len()).map(weight), 20);
    let names = Vec::from_iter(cols.iter().map(|&col| features[col].clone()));
    let numbers = Vec::from_iter((1..=shown.len()).map(|at| at.to_string()));
    let values = Vec::from_iter(
        cols.iter().map(|&col| shown.iter().map(|loadings| loadings[col]).collect()),
    );
    let which = if cols.len() < features.len() { "the heaviest features" } else { "each feature" };
    let caption = format!(
        "The weight of {which} in the first components. Features of one sign rise together."
    );
    page.picture(
        plot::heat_map("Loadings", ["Loading", "Component"], &names, &numbers, &values)?,
        caption,
    );

    let mut table = plot::Table::new("Variance", &["Component", "Variance", "Share", "So far"]);
    let shares = found.explained_variance_ratio.as_ref();
    for (at, &variance) in found.explained_variance.iter().enumerate().take(12) {
        let (own, so_far) = shares.map(|all| (all[at], all[..=at].iter().sum::<f64>())).unzip();
        table.row([(at + 1).to_string(), amount(variance), share(own), share(so_far)]);
    }
    page.table(table, if found.loadings.len() > 12 { "These are the first 12." } else { "" });
    Ok(())
}
