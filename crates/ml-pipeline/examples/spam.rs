//! A spam filter. Run it beside a `messages.csv` with the columns `label` and `text`, such as the
//! small generated one in this folder.

use ml_pipeline::prelude::*;

fn main() -> Result<()> {
    let (train, test) = Table::read("messages.csv")?.split(Split::test(0.2).stratify("label"))?;
    let pipeline = Pipeline::classify("label", NaiveBayesClassifier::new()).text(["text"]);
    let filter = pipeline.fit(&train)?;
    println!("{}", filter.evaluate(&test)?);
    for words in filter.insights().words {
        println!("{}: {:.1?}", words.towards.unwrap_or_default(), words.terms);
    }
    filter.save("spam.json")?;

    let filter = TableModel::load("spam.json")?;
    println!("{}", filter.predict_record(&[("text", "Claim your FREE prize now!".into())])?);
    Ok(())
}
