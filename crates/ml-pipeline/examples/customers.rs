//! From a file to a served row. Run it beside a `customers.csv` with the columns `age`, `city` and
//! `plan`, such as the one in this folder.

use ml_pipeline::prelude::*;

fn main() -> Result<()> {
    let (train, test) = Table::read("customers.csv")?.split(Split::test(0.2).stratify("plan"))?;
    let model = Pipeline::classify("plan", ForestClassifier::new()).fit(&train)?;
    println!("{}", model.evaluate(&test)?);
    model.save("plan.json")?;

    let model = TableModel::load("plan.json")?;
    let plan = model.predict_record(&[("age", 41.into()), ("city", "Lyon".into())])?;
    println!("{plan}");
    Ok(())
}
