use ml_nlp::conll::{Column, parse};

fn read(text: &str, column: Column) -> String {
    let examples = match parse(text, column) {
        Ok(examples) => examples,
        Err(error) => return error.to_string(),
    };
    let pairs = |e: &ml_nlp::Example| {
        e.words.iter().zip(&e.labels).map(|(w, l)| format!("{w}/{l}")).collect::<Vec<_>>().join(" ")
    };
    examples.iter().map(pairs).collect::<Vec<_>>().join(" | ")
}

#[test]
fn conllu_gives_its_words_without_ranges_or_empty_nodes() {
    let text = "# text = Al's\te-mail\n1-2\tAl's\t_\t_\t_\t_\t_\t_\t_\t_\n\
        1\tAl\tAl\tPROPN\tNNP\t_\t0\troot\t_\tSpaceAfter=No|NER=B-PER\n\
        2\t's\t's\t_\tPOS\t_\t1\tcase\t_\t_\n2.1\tx\t_\tX\t_\t_\t_\t_\t_\t_\n\
        3\te-mail\te-mail\tNOUN\tNN\t_\t1\tdep\t_\tSpaceAfter=No\n";
    assert_eq!(read(text, Column::Tags), "Al/PROPN 's/ e-mail/NOUN");
    assert_eq!(read(text, Column::Number(5)), "Al/NNP 's/POS e-mail/NN");
    assert_eq!(read(text, Column::Entities), "Al/B-PER 's/O e-mail/O");
}

#[test]
fn the_column_of_entities_is_found_in_each_layout() {
    for text in [
        "-DOCSTART- -X- -X- O\n\nAl NNP B-NP I-PER\n# # I-NP O\n\n\n1 CD B-NP O",
        "\u{feff}Token\tLabel\r\nAl\tI-PER\t\r\n#\tO\r\n\t\r\n1\tO\r\n",
        "# a comment\n1\tAl\tI-PER\tB-ORG\n2\t#\tO\tO\n\n1\t1\tO\tO\n",
        "Al   PER\n#   O\n \n1   O\n",
    ] {
        assert_eq!(read(text, Column::Entities), "Al/I-PER #/O | 1/O", "{text}");
    }
}

#[test]
fn kinds_that_differ_in_case_are_one() {
    assert_eq!(read("Al B-PER\nLee I-Per", Column::Entities), "Al/B-PER Lee/I-PER");
}

#[test]
fn faults_are_named() {
    for (text, column, message) in [
        ("# nothing\n\n", Column::Tags, "there are no tokens"),
        ("a,DET\n", Column::Tags, "line 1 needs a tab or a space"),
        ("a DET\n\nb\n", Column::Tags, "lines 1 and 3 differ in their columns: 2 and 1"),
        ("Al B-PER\n", Column::Tags, "column 2 holds entity labels"),
        ("a DET\n", Column::Entities, "no column has labels"),
        ("Al B-PER\nran 0\n", Column::Entities, "line 2: \"0\" is no entity label"),
        ("a DET\n", Column::Number(3), "there is no column 3 of 2"),
    ] {
        assert!(read(text, column).starts_with(message), "{}", read(text, column));
    }
}
