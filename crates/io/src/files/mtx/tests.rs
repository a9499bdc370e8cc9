//! Every form of Matrix Market file, whole and broken.

use crate::files::testing::{damaged, seeded};
use proptest::prelude::*;

fn read(text: &str) -> Result<String, String> {
    let mut notes = Vec::new();
    let array = super::read(&format!("%%MatrixMarket matrix {text}"), &mut notes);
    let array = array.map_err(|error| format!("{error:#}"))?;
    Ok([array.describe()].into_iter().chain(notes).collect::<Vec<_>>().join("; "))
}

const FORMS: [(&str, &str); 11] = [
    (
        "array real general\n% note\n\n2 3\n1\n2\n3\n4\n5\n-.6D1\n",
        "float64 [2, 3]: 1.0 3.0 5.0 2.0 4.0 -6.0",
    ),
    ("ARRAY Integer Symmetric\r\n2 2\r\n1\r\n2\r\n3", "int64 [2, 2]: 1 2 2 3"),
    ("array integer skew-symmetric\n3 3\n1\n2\n3\n", "int64 [3, 3]: 0 -1 -2 1 0 -3 2 3 0"),
    (
        "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
        "complex128 [2, 2]: 1.0+0.0j 2.0-3.0j 2.0+3.0j 4.0+0.0j",
    ),
    (
        "array complex symmetric\n2 2\n1 0\n2 3\n4 0\n",
        "complex128 [2, 2]: 1.0+0.0j 2.0+3.0j 2.0+3.0j 4.0+0.0j",
    ),
    ("coordinate real general\n1 3 2\n1 3 -0\n 1\t1 inf\n\n", "float64 [1, 3]: inf 0.0 -0.0"),
    ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", "float64 [2, 2]: 0.0 1.0 1.0 1.0"),
    (
        "coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n",
        "complex128 [2, 2]: 0.0+0.0j -1.0-2.0j 1.0+2.0j 0.0+0.0j",
    ),
    ("coordinate integer general\n1 1 1\n1 1 9007199254740993\n", "int64 [1, 1]: 9007199254740993"),
    ("coordinate real general\n0 2 0\n", "float64 [0, 2]:"),
    (
        "coordinate integer general\n1 1 2\n1 1 2\n1 1 3\n",
        "int64 [1, 1]: 5; entries for one place are added up, the first on line 4",
    ),
];

#[test]
fn each_form_is_read() {
    for (text, expected) in FORMS {
        assert_eq!(read(text).as_deref(), Ok(expected));
    }
}

#[test]
fn each_fault_is_named() {
    for (text, cause) in [
        ("coordinate real\n", "line 1 must be like"),
        ("array pattern general\n1 1\n", "the field \"pattern\""),
        ("array real general\n", "cut short before the line that gives its size"),
        ("coordinate real general\n2 2\n", "line 2 must give the rows, the columns and the number"),
        ("array real symmetric\n2 3\n", "must be square, and this is 2 by 3"),
        (
            "array real general\n99999999999 99999999999\n1\n",
            "cut short: line 2 calls for 9999999999800000000001",
        ),
        (
            "coordinate real general\n9999999 9999999 1\n1 1 1\n",
            "needs 799999840000008 bytes of memory",
        ),
        ("coordinate real general\n2 2 2\n1 1 1\n", "1 of its 2 entries are there"),
        (
            "coordinate real general\n2 2 1\n1 1 1\n2 2 2\n",
            "line 4: there are more entries than the 1",
        ),
        (
            "coordinate real general\n2 2 1\n1 0 1\n",
            "line 3, column 2: the index 0 must be from 1 to 2",
        ),
        ("coordinate complex general\n2 2 1\n1 1 1\n", "line 3 has 3 values, and an entry has 4"),
        (
            "coordinate integer general\n2 2 1\n1 1 1.5\n",
            "line 3, column 3: \"1.5\" is no int64 number",
        ),
        (
            "array integer skew-symmetric\n2 2\n-9223372036854775808\n",
            "line 3: the value passes int64",
        ),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_matrix_comes_back_from_either_format(values in prop::collection::vec(prop::num::f64::ANY, 6)) {
        let entry = |at: usize| format!("{} {} {:e}\n", at / 3 + 1, at % 3 + 1, values[at]);
        let coordinate: String = (0..6).rev().map(entry).collect();
        let dense = [0, 3, 1, 4, 2, 5].map(|at| format!("{}\n", values[at])).concat();
        let expected = Ok(values.iter().fold("float64 [2, 3]:".to_owned(), |text, x| format!("{text} {x:?}")));
        prop_assert_eq!(&read(&format!("coordinate real general\n2 3 6\n{coordinate}")), &expected);
        prop_assert_eq!(&read(&format!("array real general\n2 3\n{dense}")), &expected);
    }

    #[test]
    fn a_broken_file_is_no_panic((text, _) in prop::sample::select(&FORMS[..]), seed: u64) {
        let last_line = text.trim_end().rfind('\n').unwrap();
        prop_assert!(read(&text[..seed as usize % last_line]).is_err());
        damaged(text.as_bytes(), seed).take(30).for_each(|bytes| _ = read(&String::from_utf8_lossy(&bytes)));
    }
}
