//! Finding and reading the corpora.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ml_nlp::Example;
use ml_nlp::conll::{self, Column};

/// The text of one or more files of a corpus.
pub(crate) struct Corpus(String);

impl Corpus {
    /// Reads the files of these names, with or without `.gz`, from anywhere below `folder`.
    pub(crate) fn read(folder: &Path, names: &[&str]) -> Result<Self> {
        let mut text = String::new();
        for name in names {
            let path = find(folder, name).with_context(|| {
                format!(
                    "{name} is not below {}; see crates/ml-nlp/models/README.md",
                    folder.display()
                )
            })?;
            text += &String::from_utf8(ml_core::file::read(&path)?)?;
            text += "\n\n";
        }
        Ok(Self(text))
    }

    /// Leaves out the documents whose name holds one of `parts`.
    pub(crate) fn without_documents(self, parts: &[&str]) -> Self {
        const MARK: &str = "# newdoc id";
        let is_wanted = |document: &&str| {
            let name = document.lines().next().unwrap_or_default();
            !parts.iter().any(|part| name.contains(part))
        };
        Self(self.0.split(MARK).filter(is_wanted).collect::<Vec<_>>().join(MARK))
    }

    pub(crate) fn column(&self, column: Column) -> Result<Vec<Example>> {
        Ok(conll::parse(&self.0, column)?)
    }
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let here = [folder.join(name), folder.join(format!("{name}.gz"))]
        .into_iter()
        .find(|path| path.is_file());
    here.or_else(|| folder.read_dir().ok()?.flatten().find_map(|entry| find(&entry.path(), name)))
}

/// The corpora that may train the models: those under CC BY, with all their splits.
pub(crate) struct Training {
    pub(crate) gum: Corpus,
    pub(crate) masc: Corpus,
    pub(crate) wikigold: Corpus,
    pub(crate) wnut: Corpus,
}

impl Training {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let masc =
            Corpus::read(folder, &["masc_train.conll", "masc_dev.conll", "masc_test.conll"])?;
        Ok(Self {
            gum: Corpus::read(folder, &["gum-train.conllu", "gum-dev.conllu", "gum-test.conllu"])?,
            masc: masc.without_documents(&["newspaper/wsj", "newspaper/nyt"]),
            wikigold: Corpus::read(folder, &["wikigold.conll"])?,
            wnut: Corpus::read(
                folder,
                &["wnut17_train.conll", "wnut17_dev.conll", "wnut17_test.conll"],
            )?,
        })
    }
}
