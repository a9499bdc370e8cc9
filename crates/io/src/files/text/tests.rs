//! Text files as programs and people save them.

use super::{Decimal, NumberedHeader, TextOptions, decode};
use crate::array::tests::arrays;
use crate::array::{Array, DType};
use crate::files::testing::{damaged, seeded};
use proptest::prelude::*;

fn read_with(bytes: &[u8], options: TextOptions) -> Result<(Array, String), String> {
    let mut notes = Vec::new();
    let table = super::read(&decode(bytes), b',', options, &mut notes);
    table.map(|table| (table.array, notes.join("; "))).map_err(|error| error.to_string())
}

/// The array, or else the error.
fn read(text: impl AsRef<[u8]>) -> String {
    read_with(text.as_ref(), TextOptions::default())
        .map_or_else(|error| error, |(array, _)| array.describe())
}

const MATRIX: &str = "float64 [2, 3]: 1.5 -2.0 300.0 4.0 0.25 6.0";

const LABELLED: &str = "skipping the header on line 1; skipping the row labels in column 1";

/// Each with the notes on it.
const VARIANTS: [(&str, &str); 46] = [
    ("t,a,b\n,mV,mV\n1.5,-2,300\n4,0.25,6\n", "skipping the title and header on lines 1 to 2"),
    ("Na,K,Cl\n[1],-,mV\n1.5,-2,300\n4,0.25,6\n", "skipping the title and header on lines 1 to 2"),
    ("Ch 1\tCh 2\tCh 3\n1.5\t-2\t300\n4\t0.25\t6\n", "skipping the header on line 1"),
    (
        ",,a,b,c\nx,1,1.5,-2,300\nx,2,4,0.25,6\n",
        "skipping the header on line 1; skipping the row labels in columns 1, 2",
    ),
    (
        "a,b,c\n,,\n1.5,-2,300\n4,0.25,6\n",
        "skipping the header on line 1; skipping rows of empty cells, the first on line 2",
    ),
    ("1.5,-2,300\n# 1,2,3\n4,0.25,6\n\n", "skipping comments, the first on line 2"),
    (",a,b,c\nctrl,1.5,-2,300\n#2,4,0.25,6\n", LABELLED),
    ("name,a,b,c\n#1,1.5,-2,300\n% change,4,0.25,6\n", LABELLED),
    ("name,a,b,c\nx,1.5,-2,300\ny,4,0.25,6\n", LABELLED),
    ("Unnamed: 0,a,b,c\n0,1.5,-2,300\n1,4,0.25,6\n", LABELLED),
    ("date;a;b;c\n01.02.2026;1,5;-2;300\n02.02.2026;4;0,25;6\n", LABELLED),
    ("run\ta\tb\tc\nRun 1\t1.5\t-2\t300\nRun 2\t4\t0.25\t6\n", LABELLED),
    (",2020,2021,2022\nx,1.5,-2,300\ny,4,0.25,6\n", LABELLED),
    ("#,a,b,c\n1,1.5,-2,300\n2,4,0.25,6\n", "skipping the row labels in column 1"),
    (
        "name,a,b,c,\nx,1.5,-2,300,\ny,4,0.25,6,\n",
        "skipping the header on line 1; skipping the row labels in column 1; skipping the empty columns at its edge",
    ),
    (
        "site,a,b,c,kind\nx,1.5,-2,300,wet\ny,4,0.25,6,dry\n",
        "skipping the header on line 1; skipping the row labels in columns 1, 5",
    ),
    ("\"2020\",\"2021\",\"2022\"\n1.5,-2,300\n4,0.25,6\n", "skipping the header on line 1"),
    ("10 Hz,20 Hz,30 Hz\n1.5,-2,300\n4,0.25,6\n", "skipping the header on line 1"),
    ("2024,,\nx,y,z\n1.5,-2,300\n4,0.25,6\n", "skipping the title and header on lines 1 to 2"),
    (
        "# Created by Octave\n# name: a\n# type: matrix\n# rows: 2\n# columns: 3\n 1.5 -2 300\n 4 0.25 6\n\n\n",
        "",
    ),
    ("1.5,-2,300\n4,0.25,6\n", ""),
    ("\u{feff}1.5, -2, 3e2\r\n\r\n+4, .25, 6.\r\n", "skipping blank lines, the first on line 2"),
    ("1.5,\u{2212}2,300\r4,0.25,6", ""),
    ("1,5;-2;300\n4;0,25;6\n", ""),
    ("1.5;-2;300\n4;0.25;6\n", ""),
    ("1,5\t-2\t3,0E+02\n4\t0,25\t6\n", ""),
    ("1,5 -2 300\n4 0,25 6\n", ""),
    ("\"1,5\",-2,300\n4,\"0,25\",6\n", ""),
    (
        "\"1.5\",\"-2\",\"300\"\n\"4\",\"0.25\",\"6\"\n\"\",\"\",\"\"\n",
        "skipping rows of empty cells, the first on line 3",
    ),
    ("   1.5000000e+00  -2.0000000e+00   3.0D+02\n   4 \t 0.25   6\n", ""),
    ("# x,y,z\n1.5,-2,300 # first\n% more\n4,0.25,6\n", "skipping comments, the first on line 2"),
    ("x,y,z\n1.5,-2,300\n4,0.25,6\n", "skipping the header on line 1"),
    ("\"a, b\",\"c \"\"d\"\"\",i\n1.5,-2,300\n4,0.25,6\n", "skipping the header on line 1"),
    ("Run 5 results\n1.5 -2 300\n4 0.25 6\n", "skipping the header on line 1"),
    ("sep=;\nx;y;z\n1,5;-2;300\n4;0,25;6\n", "skipping the title and header on lines 1 to 2"),
    (
        "2026 report,,\nSamples,2,\n,,\nx1,x2,x3\n1.5,-2,300\n4,0.25,6\n",
        "skipping the title and header on lines 1 to 4",
    ),
    (
        ",0,1,2\n0,1.5,-2.0,300.0\n1,4.0,0.25,6.0\n",
        "skipping the header on line 1; skipping the row labels in column 1",
    ),
    (
        ",x,y,z\nfirst,1.5,-2,300\nsecond,4,0.25,6\n",
        "skipping the header on line 1; skipping the row labels in column 1",
    ),
    (
        "\"x\" \"y\" \"z\"\n\"1\" 1.5 -2 300\n\"2\" 4 0.25 6\n",
        "skipping the header on line 1; skipping the row labels in column 1",
    ),
    ("1.5\t-2\t300\t\n4\t0.25\t6\t\n", "skipping the empty columns at its edge"),
    (
        ",x,y,z\n,1.5,-2,300\n,4,0.25,6\n",
        "skipping the header on line 1; skipping the empty columns at its edge",
    ),
    ("1.5,-2,300\n,,\n4,0.25,6\n", "skipping rows of empty cells, the first on line 2"),
    ("1.5|-2|300\n4|0.25|6\n", ""),
    (
        "x\ty\tz\n1.5\t-2\t300\n\t\t\n4\t0.25\t6\n",
        "skipping the header on line 1; skipping rows of empty cells, the first on line 3",
    ),
    (
        ",Run #1,Run #2,Run #3\nDay #1,1.5,-2,300\nDay #2,4,0.25,6\n",
        "skipping the header on line 1; skipping the row labels in column 1",
    ),
    (
        " a b\n1.5 -2 300\n4 0.25 6\n",
        "skipping the header on line 1: it has 2 names, and all 3 columns below are read as data",
    ),
];

#[test]
fn ordinary_variants_give_the_same_matrix_in_any_encoding() {
    for (text, notes) in VARIANTS {
        let (array, said) = read_with(text.as_bytes(), TextOptions::default()).expect(text);
        assert_eq!((&*array.describe(), &*said), (MATRIX, notes), "{text:?}");
        for (mark, unit) in [
            ("", u16::to_le_bytes as fn(_) -> _),
            ("\u{feff}", u16::to_le_bytes),
            ("\u{feff}", u16::to_be_bytes),
        ] {
            let text = format!("{mark}{}", text.trim_start_matches('\u{feff}'));
            assert_eq!(read(text.encode_utf16().flat_map(unit).collect::<Vec<_>>()), MATRIX);
        }
    }
    assert_eq!(read(b"Temp \xb0C\n1\n2\n"), "float64 [2, 1]: 1.0 2.0");
}

#[test]
fn each_way_to_write_a_number() {
    for (text, expected) in [
        ("nan,NaN,-inf,Inf,Infinity,-nan(ind)", "float64 [1, 6]: NaN NaN -inf inf inf NaN"),
        ("title\n\"\"\nx\n1", "float64 [1, 1]: 1.0"),
        (" (   1.0+  -2.0j)\n (   3.0+   4.0j)", "complex128 [2, 1]: 1.0-2.0j 3.0+4.0j"),
        ("1.0 + 2.0im,3.0 - 1.0im", "complex128 [1, 2]: 1.0+2.0j 3.0-1.0j"),
        ("True,FALSE", "float64 [1, 2]: 1.0 0.0"),
        (
            "3,1+2j,1 - 2i,(1e-3+2e+3j),-2J",
            "complex128 [1, 5]: 3.0+0.0j 1.0+2.0j 1.0-2.0j 0.001+2000.0j 0.0-2.0j",
        ),
        (" (1.0+-2.0j)  (nan+infj)", "complex128 [1, 2]: 1.0-2.0j NaN+infj"),
        ("1,5+2,5i;1", "complex128 [1, 2]: 1.5+2.5j 1.0+0.0j"),
        ("9007199254740993,-1", "int64 [1, 2]: 9007199254740993 -1"),
        ("18446744073709551615", "uint64 [1, 1]: 18446744073709551615"),
        ("1,2\n3,4", "float64 [2, 2]: 1.0 2.0 3.0 4.0"),
        ("1,125;2,375", "float64 [1, 2]: 1.125 2.375"),
        ("0,1,2\n3,4,5", "float64 [2, 3]: 0.0 1.0 2.0 3.0 4.0 5.0"),
    ] {
        assert_eq!(read(text), expected);
    }
}

#[test]
fn each_fault_has_its_line_and_column() {
    for (text, error) in [
        ("1,2,3\n4,,6", "line 2, column 2: the cell is empty"),
        ("1,,3\n4,5,6", "line 1, column 2: the cell is empty"),
        ("1,2,\n4,5,6", "line 1, column 3: the cell is empty"),
        (",0,1\n4,5,6", "line 1, column 1: the cell is empty"),
        ("1\t\t3\n4\t\t6", "line 1, column 2: the cell is empty"),
        ("a,b,c\n1,2,\n4,5,", "line 2, column 3: the cell is empty"),
        ("a\n1\n\"\"\n3", "line 3, column 1: the cell is empty"),
        ("a\n\"\"\n3", "line 2, column 1: the cell is empty"),
        ("1,2,3\n\n# c\n4,5", "line 4, column 3: the row has 2 cells, and that on line 1 has 3"),
        ("1 2\n3 4 5", "line 2, column 3: the row has 3 cells"),
        ("1,2\n3,x", "line 2, column 2: \"x\" is not a number"),
        ("1,x,3\n4,5,6", "line 1, column 2: \"x\" is not a number. If line 1 is a title"),
        ("a,b\nx,1\n2,3", "line 2, column 1: \"x\" is not a number"),
        ("a,b\n1,x\nx,y\n2,3", "line 2, column 2: \"x\" is not a number"),
        (
            "name,x\np,1\n7,2",
            "line 2, column 1: \"p\" is not a number. If the column holds labels, give `--label-columns 1`",
        ),
        ("name,x,y\np,1,oops\nq,2,3", "line 2, column 3: \"oops\" is not a number"),
        ("a,b\n5%,1\n6%,2", "line 2, column 1: \"5%\" is not a number"),
        ("date,a,b\n2026-01-01,,\n2026-01-02,1,2", "line 2, column 2: the cell is empty"),
        ("n,a,b\nx,1.5\ny,3,4.5\nz,5,6", "line 3, column 3: the row has 3 cells"),
        (
            "a,b\n1,2\nTotal,2",
            "line 3, column 1: \"Total\" is not a number. If the line is a footer",
        ),
        ("1,x\n2,y", "line 1, column 2: \"x\" is not a number"),
        ("a;b\n1,5;2\n#N/D;4\n5;6", "line 3, column 1: \"#N/D\" is not a number: write nan"),
        ("1;2\n#ЗНАЧ!;4", "line 2, column 1: \"#ЗНАЧ!\" is not a number: write nan"),
        (
            "# name: a\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n1\n1\n",
            "it is in Octave's own",
        ),
        ("# name: a\n# type: scalar\n1\n\n# name: b\n# type: scalar\n2\n", "it is in Octave's own"),
        (",a,b\n0,x,y\n1,2,3", "line 2, column 2: \"x\" is not a number"),
        ("NA\n1", "line 1, column 1: \"NA\" is not a number: write nan"),
        ("1,2\n#N/A,4", "line 2, column 1: \"#N/A\" is not a number: write nan"),
        ("1 #DIV/0!\n3 4", "line 1, column 2: \"#DIV/0!\""),
        ("a\n<0.01\n4", "line 2, column 1: \"<0.01\""),
        ("a\n5 kg\n4", "line 2, column 1: \"5 kg\""),
        ("a,b\nErr:502,Err:502\n4,5", "line 2, column 1: \"Err:502\""),
        ("5%\n1", "line 1, column 1: \"5%\""),
        ("1\n(5)", "line 2, column 1: \"(5)\" is not a number"),
        ("1\n1e999", "line 2, column 1: \"1e999\" is not a number that float64 can hold"),
        (
            "1;2\n1.234,5;1",
            "line 2, column 1: \"1.234,5\" is not a number: save the numbers without",
        ),
        ("1,5;1.234", "line 1, column 2: \"1.234\" has a point, but \"1,5\" at line 1, column 1"),
        ("1 234\t5\n2 345\t6", "line 1, column 1: \"1 234\" may be one number or several"),
        ("x,y\n", "it holds no row of numbers: line 1, column 1"),
        ("# nothing\n\n", "it holds no numbers"),
        ("PK\u{3}\u{4}\0\0", "it is not text"),
    ] {
        assert!(read(text).starts_with(error), "{text:?}: {}", read(text));
    }
}

#[test]
fn what_is_in_doubt_is_asked_and_an_option_answers() {
    let decimal = |mark| TextOptions { decimal: Some(mark), ..Default::default() };
    let header = |what| TextOptions { numbered_header: Some(what), ..Default::default() };
    for (text, advice, options, expected) in [
        ("1,5\n2,05", "--decimal comma", decimal(Decimal::Comma), "[2, 1]: 1.5 2.05"),
        ("1,5\n2,05", "--decimal point", decimal(Decimal::Point), "[2, 2]: 1.0 5.0 2.0 5.0"),
        ("x\n1,5\n2,5", "--decimal comma", decimal(Decimal::Comma), "[2, 1]: 1.5 2.5"),
        ("1,5\n2", "--decimal comma", decimal(Decimal::Comma), "[2, 1]: 1.5 2.0"),
        ("0,5\n0,25", "--decimal comma", decimal(Decimal::Comma), "[2, 1]: 0.5 0.25"),
        (
            "-53,32743291946432",
            "--decimal comma",
            decimal(Decimal::Comma),
            "[1, 1]: -53.32743291946432",
        ),
        (",2020,2021\n0,1.5,2", "--header-rows 1", header(NumberedHeader::Skip), "[1, 2]: 1.5 2.0"),
        ("1,50E+00\n3,25E-02", "--decimal comma", decimal(Decimal::Comma), "[2, 1]: 1.5 0.0325"),
        ("1,234\t5", "--decimal comma", decimal(Decimal::Comma), "[1, 2]: 1.234 5.0"),
        ("1.234;5", "--decimal point", decimal(Decimal::Point), "[1, 2]: 1.234 5.0"),
        ("0,1\n0.5,2.0", "--numbered-header skip", header(NumberedHeader::Skip), "[1, 2]: 0.5 2.0"),
        ("0\n0.5", "--numbered-header data", header(NumberedHeader::Data), "[2, 1]: 0.0 0.5"),
    ] {
        assert!(read(text).starts_with("line ") && read(text).contains(advice), "{}", read(text));
        assert_eq!(
            read_with(text.as_bytes(), options).unwrap().0.describe(),
            format!("float64 {expected}")
        );
        assert_eq!(read_with(VARIANTS[0].0.as_bytes(), options).unwrap().0.describe(), MATRIX);
    }
}

#[test]
fn what_may_be_no_data_is_noted_and_an_option_skips_it() {
    let rows = TextOptions { header_rows: Some(1), ..Default::default() };
    let labels = TextOptions { label_columns: Some(1), ..Default::default() };
    for (text, advice, options) in [
        ("2020,2021\n1.5,2.5\n3,4", "`--header-rows 1`", rows),
        ("400,500\n1.5,2.5\n3,4", "`--header-rows 1`", rows),
        ("Sample,400,410\nx,1.5,2.5\ny,3,4", "`--header-rows 1`", rows),
        ("ID,a,b\n7,1.5,2.5\n8,3,4", "`--label-columns 1`", labels),
    ] {
        let (array, notes) = read_with(text.as_bytes(), TextOptions::default()).unwrap();
        assert!(array.len() == 6 && notes.contains(advice), "{text:?}: {notes}");
        assert_eq!(
            read_with(text.as_bytes(), options).unwrap().0.describe(),
            "float64 [2, 2]: 1.5 2.5 3.0 4.0"
        );
    }
}

#[test]
fn written_integers_do_not_pass_for_decimal_commas() {
    let array = Array::from_view(ndarray::array![[0u8, 5], [0, 25]].view().into_dyn()).unwrap();
    let mut bytes = Vec::new();
    super::write(&mut bytes, &array, b',').unwrap();
    assert_eq!(read(bytes), "float64 [2, 2]: 0.0 5.0 0.0 25.0");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn written_numbers_read_back_exactly(
        array in arrays(prop::collection::vec(1usize..5, 2)),
        delimiter in prop::sample::select(&b",\t "[..]),
    ) {
        let mut bytes = Vec::new();
        super::write(&mut bytes, &array, delimiter)?;
        let (back, _) = read_with(&bytes, TextOptions::default()).unwrap();
        let wide = if array.dtype().is_complex() { DType::Complex128 } else { back.dtype() };
        let exact = array.try_clone().unwrap().convert(wide).unwrap().0;
        prop_assert_eq!(back.describe(), exact.describe());
        prop_assert_eq!(back.convert(array.dtype()).unwrap().0.describe(), array.describe());
    }

    #[test]
    fn a_broken_file_is_no_panic((text, _) in prop::sample::select(&VARIANTS[..]), seed: u64) {
        let cut = text.as_bytes()[..seed as usize % text.len()].to_vec();
        for bytes in damaged(text.as_bytes(), seed).take(30).chain([cut]) {
            if let Ok((array, _)) = read_with(&bytes, TextOptions::default()) {
                prop_assert!(!array.is_empty() && array.len() <= bytes.len());
            }
        }
    }
}
