use ml_data::baskets::{BasketList, BasketReader, Layout};

const CLEAN: &str = "whole milk,bread\ncafé\nbread,café,whole milk\nbread\n";

/// The baskets, each sorted, as `a+b c`.
fn shown(baskets: &BasketList) -> String {
    let basket = |codes: &[u32]| {
        let mut items: Vec<&str> =
            codes.iter().map(|&code| &*baskets.items()[code as usize]).collect();
        items.sort();
        items.join("+")
    };
    baskets.codes().map(basket).collect::<Vec<_>>().join(" / ")
}

fn read_with(reader: BasketReader, text: impl AsRef<[u8]>) -> String {
    reader
        .read_from(text.as_ref(), "f")
        .map_or_else(|error| error.to_string(), |baskets| shown(&baskets))
}

fn read(text: impl AsRef<[u8]>) -> String {
    read_with(BasketReader::new(), text)
}

#[test]
fn every_form_of_the_same_baskets_reads_the_same() {
    let expected = "bread+whole milk / café / bread+café+whole milk / bread";
    let padded = "whole milk,bread,\ncafé,,\nbread,café,whole milk\nbread,,\n";
    let numbered = |lines: &str| {
        lines.lines().zip(0..).map(|(line, at)| format!("{at},{line}\n")).collect::<String>()
    };
    let forms = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', " ; "),
        CLEAN.replace(',', "\t"),
        CLEAN.replace("whole milk", "\"whole milk\"").replace(',', " "),
        CLEAN.replace("café\n", "cafe\u{301}\n\n,,\n"),
        CLEAN.replace("\nbread\n", "\nBREAD"),
        format!("\u{feff}sep=|\n{}", CLEAN.replace(',', "|")),
        format!("Sales in March\n\n{CLEAN}"),
        format!("# exported, by hand\n{CLEAN}"),
        format!("items\n{CLEAN}"),
        padded.into(),
        format!("V1,V2,V3\n{}", padded.replace(",,", ",NA,NA")),
        format!("Report,,\nItem 1,Item 2,Item 3\n{padded}"),
        format!("0,1,2\n{padded}"),
        format!(",0,1,2\n{}", numbered(padded)),
        numbered(CLEAN),
        format!("tid,items\n{}", numbered(CLEAN)),
        CLEAN.lines().map(|line| format!("\"{line}\"\n")).collect(),
        "id,products\n1,\"['bread', 'whole milk']\"\n2,['café']\n3,\"{bread,café,whole milk}\"\n4,bread\n".into(),
        "Who,What\ninvoice,item\n1,bread\n1,whole milk\n2,café\n3,café\n3,bread\n3,whole milk\n4,bread\n5,\n".into(),
        "Order ID,qty,Item\n1,1,bread\n3,x,bread\n1,2,whole milk\n2,1,café\n3,1,café\n3,1,whole milk\n10,1,bread\n".into(),
        "bread,café,whole milk\n1,0,1\n0,1,0\n1,1,1\n1,0,0\n".into(),
        "id;whole milk;bread;café\nA;True;True;False\nB;False;False;True\nC;True;True;True\nD;False;True;\n".into(),
    ];
    for form in forms {
        assert_eq!(read(&form), expected, "{form}");
    }
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<u8>>()), expected);
}

#[test]
fn numbers_are_split_at_spaces_and_sorted_as_numbers() {
    let baskets =
        BasketReader::new().read_from(&b"Sales, by till\n10  9 \n 9 1\r\n2 10\n"[..], "f").unwrap();
    assert_eq!(baskets.items(), ["1", "2", "9", "10"]);
    assert_eq!(baskets.codes().collect::<Vec<_>>(), [[3, 2], [2, 0], [1, 3]]);
}

#[test]
fn baskets_that_resemble_a_header_or_a_table_stay_baskets() {
    assert_eq!(read("0,1,2\n1,2\n0,2\n"), "0+1+2 / 1+2 / 0+2");
    assert_eq!(read("1 2 3\n2 4\n3 5\n"), "1+2+3 / 2+4 / 3+5");
    assert_eq!(read("item1,item2\nitem2,item3\nitem1\n"), "item1+item2 / item2+item3 / item1");
    assert_eq!(read("item0,item1,item2\n"), "item0+item1+item2");
    assert_eq!(read("p,q\nr,s\nr,t\n"), "p+q / r+s / r+t");
    assert_eq!(read("x,y\nx,y\ny,x\n"), "x+y / x+y / x+y");
    assert_eq!(read("salt, sea;a\nA;salt, sea\n"), "a+salt, sea / A+salt, sea");
}

#[test]
fn what_is_doubtful_names_the_option_that_settles_it() {
    let long = "who,what\n1,tea\n1,jam\n2,tea\n3,jam\n3,egg\n";
    assert!(read(long).contains("--order and --item"));
    assert!(read("customer,product\nAnn,tea\nAnn,jam\nBo,tea\n").contains("--order and --item"));
    let layout = Layout::Long { order: "who".into(), item: "WHAT".into() };
    assert_eq!(read_with(BasketReader::new().layout(layout), long), "jam+tea / tea / egg+jam");
    assert!(read("1,0\n0,1\n1,1\n").contains("without the items' names"));
    let exact = BasketReader::new().skip_lines(1).keep_spellings(true);
    assert_eq!(read_with(exact, "who,what\nTea,tea\n"), "Tea+tea");
    let titled = BasketReader::new()
        .read_from(format!("Sales\n{}", CLEAN.repeat(5)).as_bytes(), "f")
        .unwrap();
    assert!(titled.notes()[0].contains("--skip-lines"));
}

#[test]
fn bad_files_are_refused_by_line() {
    assert_eq!(read(" \n,,\n"), "f: there are no baskets; expected one a line");
    assert!(read("a,b\nc,\"d\ne,f\n").starts_with("f: line 2: "));
    assert!(read("a b\nc \"d\ne f\n").starts_with("f: line 2: "));
    assert!(
        read("order,item\n1,a\n,b\n1,c\n")
            .starts_with("f: line 3, column \"order\": the order is missing")
    );
    let flags = BasketReader::new().layout(Layout::Flags);
    assert_eq!(
        read_with(flags, "a,b\n1,0\n1,-1\n"),
        "f: line 3, column \"b\": expected 0, 1 or a quantity, got \"-1\""
    );
}

#[test]
fn a_long_file_is_cut_between_baskets() {
    let text: String =
        (0..60_000).map(|at| format!("{},\"n {}\",x\n", at * 7 % 1000, at % 7)).collect();
    let baskets = BasketReader::new().read_from(text.as_bytes(), "f").unwrap();
    assert_eq!((baskets.items().len(), baskets.codes().len()), (1008, 60_000));
    let first = |(at, codes): (usize, &[u32])| {
        baskets.items()[codes[0] as usize] == (at * 7 % 1000).to_string()
    };
    assert!(baskets.codes().enumerate().all(first));
}
