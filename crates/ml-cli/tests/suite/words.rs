use serde_json::json;

use crate::Folder;

fn folder(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("notes.txt", text);
    folder
}

#[test]
fn each_line_is_a_document_even_if_it_is_empty() {
    let folder = folder("\u{feff}It isn't Running. Stop!\r\n\r\nponies\r\n");
    let documents =
        |command: &str| folder.json(&format!("text {command} notes.txt"))["documents"].take();
    assert_eq!(
        documents("tokens"),
        json!([["It", "is", "n't", "Running", ".", "Stop", "!"], [], ["ponies"]])
    );
    assert_eq!(documents("sentences"), json!([["It isn't Running.", "Stop!"], [], ["ponies"]]));
    let stems = "text stems notes.txt --words-only --stop-words english-keep-negations";
    assert_eq!(folder.ml(stems), "n't run stop\n\nponi\n");
    assert_eq!(folder.run("text tokens - --lowercase --ngrams 2", "A B C").1, "a_b b_c\n");
}

#[test]
fn printed_text_runs_in_no_terminal_or_spreadsheet() {
    let folder = folder("=1+1,@SUM(A1);\"-x \x1b[2J\x07\ty");
    assert_eq!(folder.ml("text sentences notes.txt"), "'=1+1,'@SUM(A1);\"'-x  [2J  y\n");
}
