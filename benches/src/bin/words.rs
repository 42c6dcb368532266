//! The English tagger and entity recogniser, on one sentence a line.

use ml_nlp::{Recognizer, Tagger};
use rayon::prelude::*;

const KINDS: [&str; 3] = ["PERSON", "LOCATION", "ORGANIZATION"];

fn main() -> benches::Result<()> {
    benches::run(|race| {
        let text = std::fs::read_to_string(race.path("sentences.txt"))?;
        let lines: Vec<&str> = text.lines().collect();
        match race.job() {
            "entities" => {
                let recognizer = Recognizer::english();
                let find = || Ok(lines.par_iter().map(|line| recognizer.entities(line)).collect());
                race.time_fit(find, |found: &Vec<Vec<ml_nlp::Entity>>| {
                    let all = (0..)
                        .zip(found)
                        .flat_map(|(line, found)| found.iter().map(move |e| (line, e)));
                    let numbers = all.filter_map(|(line, entity)| {
                        Some([
                            line,
                            entity.start,
                            entity.end,
                            KINDS.iter().position(|&k| k == entity.label)?,
                        ])
                    });
                    numbers.flatten().map(|number| number as f64).collect()
                })
            }
            "tags" => {
                let tagger = Tagger::english();
                let tag = |line: &&str| tagger.tag_words(&line.split('\t').collect::<Vec<_>>());
                race.time_fit(
                    || Ok(lines.par_iter().flat_map_iter(tag).collect::<Vec<_>>()),
                    |tags| {
                        let number = |tag: &&str| tagger.tags().iter().position(|own| own == tag);
                        tags.iter().filter_map(number).map(|number| number as f64).collect()
                    },
                )
            }
            _ => race.unknown(),
        }
    })
}
