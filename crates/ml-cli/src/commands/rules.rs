//! `ml rules`: itemsets and association rules from a file of baskets.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ml_pipeline::assoc::{Algorithm, Baskets, Kind, Miner, Side};
use ml_pipeline::data::baskets::{BasketList, BasketReader, Layout};
use ml_pipeline::data::{DecimalMark, spelling};
use ml_pipeline::ml_core::{Settings, ensure, error};
use ml_pipeline::{Error, ErrorKind, Result};

use crate::files;
use crate::format::{self, ContainerArgs};
use crate::output::rules::Report;
use crate::output::{Output, notice, progress};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml rules baskets.csv --min-support 0.003 --min-lift 3
  ml rules baskets.csv --recommend \"whole milk,butter\"
  ml rules baskets.csv --itemsets --top 20 --min-len 2
  ml rules sales.csv --order invoice --item product --csv > rules.csv";

const FOR_RULES: [&str; 6] =
    ["antecedent", "consequent", "without", "max_consequent", "recommend", "out"];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Rules {
    /// One basket a line, a long table of order and item, or a table of 0 and 1; - is standard input
    baskets: PathBuf,
    /// List the itemsets in place of the rules
    #[arg(long, conflicts_with_all = FOR_RULES)]
    itemsets: bool,
    /// Only count the itemsets
    #[arg(long, conflicts_with_all = FOR_RULES, conflicts_with_all = ["csv", "report"])]
    count: bool,
    /// List the items that go with this basket
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    recommend: Vec<String>,
    /// Print every result as CSV
    #[arg(long)]
    csv: bool,
    /// The most results in the table
    #[arg(long, value_name = "N", default_value_t = 30)]
    show: usize,
    /// Save the rules as a model file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    file: FileArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Itemsets")]
struct SearchArgs {
    /// The least share of the baskets that hold an itemset, as 0.01 or 1% [default: 0.01]
    #[arg(long, value_name = "SHARE", value_parser = share, conflicts_with = "min_count")]
    min_support: Option<f64>,
    /// The least number of baskets that hold an itemset
    #[arg(long, value_name = "N")]
    min_count: Option<usize>,
    /// The fewest items in an itemset or a rule
    #[arg(long, value_name = "N", default_value_t = Miner::new().min_len)]
    min_len: usize,
    /// The most items in an itemset or a rule
    #[arg(long, value_name = "N")]
    max_len: Option<usize>,
    /// Use only itemsets that lose baskets whichever item is added
    #[arg(long)]
    closed: bool,
    /// Use only itemsets that stop being frequent whichever item is added
    #[arg(long, conflicts_with = "closed")]
    maximal: bool,
    /// Keep only the commonest itemsets, or the rules of highest lift
    #[arg(long, value_name = "K", visible_alias = "top")]
    top_k: Option<usize>,
    /// How to search; the results are the same
    #[arg(long, value_name = "NAME", default_value = "eclat", ignore_case = true)]
    algorithm: AlgorithmArg,
    /// Stop with an error past this many itemsets or rules; --count may go 1,000 times as far
    #[arg(long, value_name = "N", default_value_t = Miner::new().max_results)]
    max_results: usize,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
struct RuleArgs {
    /// The least share of the baskets with the left side that hold the right
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = Miner::new().min_confidence)]
    min_confidence: f64,
    /// The least lift; above 1, the sides come together more often than by chance
    #[arg(long, value_name = "X", default_value_t = Miner::new().min_lift)]
    min_lift: f64,
    /// The least leverage
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    min_leverage: Option<f64>,
    /// The least conviction
    #[arg(long, value_name = "X")]
    min_conviction: Option<f64>,
    /// The left side holds one of these items
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    antecedent: Vec<String>,
    /// The right side holds nothing but these items
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    consequent: Vec<String>,
    /// Neither side holds any of these items
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    without: Vec<String>,
    /// The most items on the right side
    #[arg(long, value_name = "N")]
    max_consequent: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
struct FileArgs {
    /// The character between items [default: found among , ; | tab and space]
    #[arg(long, value_name = "CHAR", value_parser = format::separator)]
    separator: Option<u8>,
    #[command(flatten)]
    container: ContainerArgs,
    /// One basket a line, or a column of 0 and 1 for each item [default: found from the file]
    #[arg(long, value_name = "LAYOUT", conflicts_with = "order")]
    layout: Option<LayoutArg>,
    /// In a long table, the column that says which basket a row belongs to
    #[arg(long, value_name = "COL", requires = "item")]
    order: Option<String>,
    /// In a long table, the column of items
    #[arg(long, value_name = "COL", requires = "order")]
    item: Option<String>,
    /// Skip exactly this many lines at the top [default: any title or header that is found]
    #[arg(long, value_name = "N")]
    skip_lines: Option<usize>,
    /// Keep apart the items whose names differ only in letter case
    #[arg(long)]
    keep_spellings: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum AlgorithmArg {
    Eclat,
    Apriori,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutArg {
    Lines,
    Flags,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let read = |mark| spelling::number(text, mark);
    read(DecimalMark::Point)
        .or_else(|| read(DecimalMark::Comma))
        .ok_or("expected a share, as 0.01 or 1%")
}

impl Rules {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.report.check(&[("--out", &self.out)], [&self.baskets])?;
        let has_one_format = !(self.csv && output.is_json());
        (has_one_format.then_some(()))
            .ok_or_else(|| error!(Setting, "give --csv or --json, not both"))?;
        let miner = self.miner();
        miner.check().map_err(with_flags)?;
        let measures = |miner: &Miner| {
            (miner.min_confidence, miner.min_lift, miner.min_leverage, miner.min_conviction)
        };
        if (self.itemsets || self.count) && measures(&miner) != measures(&Miner::new()) {
            notice("confidence, lift, leverage and conviction apply to rules, and not to itemsets");
        }
        let list = output.time("read", || self.read())?;
        let find = |flag, names| find_items(&list, flag, names);
        let (without, basket) =
            (find("--without", &self.rules.without)?, find("--recommend", &self.recommend)?);
        let left = Side::new().any_of(find("--antecedent", &self.rules.antecedent)?);
        let right = Side::new().only(find("--consequent", &self.rules.consequent)?);
        let right = right.none_of(&without).max_len(self.rules.max_consequent);
        let miner = miner.antecedent(left.none_of(&without)).consequent(right);

        let baskets =
            output.time("fit", || Baskets::from_codes(list.items().to_vec(), list.codes()))?;
        drop(list);
        let report = Report { baskets: &baskets, miner: &miner, csv: self.csv, show: self.show };
        if self.count {
            let n_itemsets = mine(output, |context| miner.count_with(&baskets, context))?;
            return Ok(report.count(output, n_itemsets)?);
        }
        if self.itemsets {
            let itemsets = mine(output, |context| miner.itemsets_with(&baskets, context))?;
            self.report.write(output, &self.baskets, || {
                Ok(ml_pipeline::Report::of_itemsets(&itemsets, &baskets, &miner))
            })?;
            return Ok(report.itemsets(output, &itemsets)?);
        }
        let rules = mine(output, |context| miner.rules_with(&baskets, context))?;
        if let Some(path) = &self.out {
            output.save(|| rules.save(path))?;
        }
        self.report.write(output, &self.baskets, || {
            ml_pipeline::Report::of_rules(&rules, &baskets, &miner)
        })?;
        Ok(report.rules(output, &rules, &basket)?)
    }

    fn miner(&self) -> Miner {
        let Self { search, rules, .. } = self;
        let kind = match (search.closed, search.maximal) {
            (true, _) => Kind::Closed,
            (_, true) => Kind::Maximal,
            _ => Kind::Frequent,
        };
        let algorithm = match search.algorithm {
            AlgorithmArg::Eclat => Algorithm::Eclat,
            AlgorithmArg::Apriori => Algorithm::Apriori,
        };
        Miner::new()
            .min_support(search.min_support)
            .min_count(search.min_count)
            .min_len(search.min_len)
            .max_len(search.max_len)
            .kind(kind)
            .top_k(search.top_k)
            .algorithm(algorithm)
            .max_results(search.max_results)
            .min_confidence(rules.min_confidence)
            .min_lift(rules.min_lift)
            .min_leverage(rules.min_leverage)
            .min_conviction(rules.min_conviction)
    }

    fn read(&self) -> Result<BasketList> {
        let Self { baskets: path, file, .. } = self;
        let layout = match (file.order.clone().zip(file.item.clone()), file.layout) {
            (Some((order, item)), _) => Some(Layout::Long { order, item }),
            (None, Some(LayoutArg::Lines)) => Some(Layout::Lines),
            (None, Some(LayoutArg::Flags)) => Some(Layout::Flags),
            (None, None) => None,
        };
        let reader = BasketReader::new().separator(file.separator).layout(layout);
        let ContainerArgs { encoding, sheet } = &file.container;
        let reader = reader.encoding(encoding.as_deref()).sheet(sheet.as_deref());
        let reader = reader.skip_lines(file.skip_lines).keep_spellings(file.keep_spellings);
        let list = progress::show("reading", |_| match files::is_stdin(path) {
            true => reader.read_from(std::io::stdin().lock(), "standard input"),
            false => reader.read(path),
        })?;
        format::pass_on(list.notes(), path);
        Ok(list)
    }
}

fn mine<T>(
    output: &mut Output,
    work: impl FnOnce(&ml_pipeline::Context) -> Result<T>,
) -> Result<T> {
    output.time("fit", || progress::show("mining", work)).map_err(with_flags)
}

/// The items that `flag` names, spelled as in the file.
fn find_items(list: &BasketList, flag: &str, names: &[String]) -> Result<Vec<String>> {
    let find = |name: &String| {
        let items = || list.items().iter().map(String::as_str);
        if let Some(place) = spelling::find(items(), name) {
            return Ok(list.items()[place].clone());
        }
        let wanted = spelling::folded(name);
        let alike: Vec<&str> =
            items().filter(|item| spelling::folded(item).contains(&wanted)).take(5).collect();
        let name = spelling::quoted(name);
        ensure!(
            alike.is_empty(),
            Data,
            "{flag}: no basket holds {name}; there is {}",
            spelling::listed(alike.into_iter())
        );
        Err(error!(Data, "{flag}: no basket holds {name}; check its spelling"))
    };
    names.iter().map(find).collect()
}

/// Names the settings in an error as the flags that set them.
fn with_flags(error: Error) -> Error {
    if !matches!(error.kind(), ErrorKind::Setting | ErrorKind::Limit) {
        return error;
    }
    let names = Miner::FIELDS.iter().map(|(name, _)| name).filter(|name| name.contains('_'));
    let message = error.to_string().replace("consequent: max_len", "--max-consequent");
    let flagged = names
        .fold(message, |text, name| text.replace(name, &format!("--{}", name.replace('_', "-"))));
    Error::new(error.kind(), flagged)
}
