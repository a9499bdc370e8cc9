//! Files made as the format's description has them, whole and broken.

use super::{Entries, Reader};
use crate::array::tests::arrays;
use crate::array::{Array, DType, Order};
use crate::files::testing::{damaged, seeded};
use anyhow::Result;
use proptest::prelude::*;
use std::io::Write;
use std::io::{Cursor, Read};

#[derive(Clone, Copy, Debug)]
struct Writer {
    big_endian: bool,
    compressed: bool,
}

impl Writer {
    fn words(self, words: &[u32]) -> Vec<u8> {
        words
            .iter()
            .flat_map(|word| if self.big_endian { word.to_be_bytes() } else { word.to_le_bytes() })
            .collect()
    }

    fn element(self, kind: u32, data: &[u8]) -> Vec<u8> {
        let len = data.len() as u32;
        let tag = if (1..=4).contains(&len) {
            self.words(&[len << 16 | kind])
        } else {
            self.words(&[kind, len])
        };
        let mut bytes = [&tag, data].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    }

    fn variable(self, name: &str, flags: u32, shape: &[usize], data: &[u8]) -> Vec<u8> {
        let shape: Vec<_> = shape.iter().map(|&extent| extent as u32).collect();
        let shape = if flags == 17 { Vec::new() } else { self.element(5, &self.words(&shape)) };
        let head =
            [self.element(6, &self.words(&[flags, 0])), shape, self.element(1, name.as_bytes())];
        let matrix = self.element(14, &[&head.concat(), data].concat());
        if !self.compressed {
            return matrix;
        }
        let mut packed = Vec::new();
        flate2::read::ZlibEncoder::new(&matrix[..], Default::default())
            .read_to_end(&mut packed)
            .unwrap();
        [self.words(&[15, packed.len() as u32]), packed].concat()
    }

    fn array(self, name: &str, array: &Array) -> Vec<u8> {
        let (flags, kind, parts) = match array.dtype() {
            DType::Bool => (0x209, 2, 1),
            DType::Int8 => (8, 1, 1),
            DType::Uint8 => (9, 2, 1),
            DType::Int16 => (10, 3, 1),
            DType::Uint16 => (11, 4, 1),
            DType::Int32 => (12, 5, 1),
            DType::Uint32 => (13, 6, 1),
            DType::Int64 => (14, 12, 1),
            DType::Uint64 => (15, 13, 1),
            DType::Float32 => (7, 7, 1),
            DType::Float64 | DType::Float16 => (6, 9, 1),
            DType::Complex64 => (0x807, 7, 2),
            DType::Complex128 => (0x806, 9, 2),
        };
        let part = |part| {
            let numbers = array
                .elements::<u8>()
                .chunks(array.dtype().size() / parts)
                .skip(part)
                .step_by(parts);
            let swapped = |number: &[u8]| number.iter().rev().copied().collect::<Vec<_>>();
            let bytes: Vec<_> = numbers
                .flat_map(|n| if self.big_endian { swapped(n) } else { n.to_vec() })
                .collect();
            self.element(kind, &bytes)
        };
        self.variable(name, flags, array.shape(), &(0..parts).flat_map(part).collect::<Vec<_>>())
    }

    fn file(self, variables: &[Vec<u8>]) -> Vec<u8> {
        let version: &[u8] = if self.big_endian { b"\x01\x00MI" } else { b"\x00\x01IM" };
        [format!("{:124}", "MATLAB 5.0 MAT-file").as_bytes(), version, &variables.concat()].concat()
    }
}

/// Each variable's name, with its values or its problem.
fn read(bytes: &[u8]) -> Result<Vec<String>> {
    let mut reader = Reader::new(Cursor::new(bytes), bytes.len() as u64)?;
    let mut lines = Vec::new();
    for (number, entry) in reader.entries().into_iter().enumerate() {
        let found = match entry.problem {
            Some(problem) => problem,
            None => {
                let mut notes = Vec::new();
                let values = reader.read(number, &mut notes)?.describe();
                [vec![values], notes].concat().join("; ")
            }
        };
        lines.push(format!("{}: {found}", entry.name));
    }
    Ok(lines)
}

#[test]
fn the_class_decides_the_type_and_other_variables_are_passed() {
    let writer = Writer { big_endian: false, compressed: false };
    let bytes = writer.element(1, &[1, 255]);
    let file = writer.file(&[
        writer.variable("label", 17, &[], &writer.element(1, b"MCOS")),
        writer.variable("x", 6, &[1, 2], &bytes),
        writer.variable("s", 2, &[1, 1], &[0; 24]),
        writer.variable("z", 0x80a, &[2, 1], &bytes.repeat(2)),
        writer.variable("", 9, &[1, 2], &bytes),
    ]);
    let [label, x, s, z] = read(&file).unwrap().try_into().unwrap();
    assert!(label.starts_with("label: it is an object") && s.starts_with("s: it is a struct"));
    assert_eq!(
        [x, z],
        [
            "x: float64 [1, 2]: 1.0 -1.0",
            "z: complex128 [2, 1]: 1.0+1.0j -1.0-1.0j; reading complex int16 as complex128"
        ]
    );
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() {
    for compressed in [false, true] {
        let writer = Writer { big_endian: false, compressed };
        let file = writer.file(&[writer.variable(
            "x",
            6,
            &[1 << 14, 1 << 14],
            &writer.words(&[9, 1 << 31]),
        )]);
        assert!(
            read(&file)
                .unwrap_err()
                .to_string()
                .contains("needs 2147483648 bytes, and 0 are there")
        );
    }
}

#[test]
fn compressed_data_may_lack_its_end_mark() {
    let plain = Writer { big_endian: false, compressed: false };
    let array = Array::from_view(ndarray::array![[1.5]].view().into_dyn()).unwrap();
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&plain.array("a", &array)).and_then(|()| encoder.flush()).unwrap();
    let stream = encoder.get_ref();
    let variable = [&plain.words(&[15, stream.len() as u32])[..], stream].concat();
    let found = read(&plain.file(&[variable])).unwrap();
    assert!(
        found[0].starts_with("a: float64 [1, 1]: 1.5; its compressed data has no end mark"),
        "{found:?}"
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_array_is_read_and_a_broken_file_is_no_panic(
        mut array in arrays(prop::collection::vec(0usize..4, 2..6)),
        (big_endian, compressed, seed) in any::<(bool, bool, u64)>(),
    ) {
        if array.order() == Order::C {
            array.transpose();
        }
        if matches!(array.dtype(), DType::Float16 | DType::Bool) {
            let dtype = array.dtype();
            array = array.convert(DType::Float64).unwrap().0;
            array = if dtype == DType::Bool { array.convert(dtype).unwrap().0 } else { array };
        }
        let writer = Writer { big_endian, compressed };
        let file = writer.file(&[writer.array("values", &array)]);
        let expected = [format!("values: {}", array.describe())];
        prop_assert_eq!(read(&file).unwrap(), &expected[..]);
        prop_assert!(read(&file[..129 + seed as usize % (file.len() - 129)]).is_err());
        for body in damaged(&file[128..], seed).take(20) {
            // A checksum covers all of a compressed variable that is read.
            let found = read(&[&file[..128], &body].concat()).unwrap_or_default();
            let is_wrong = |line: &String| *line != expected[0] && !line.contains(": it is ") && !line.contains("no checksum");
            prop_assert!(!compressed || !found.iter().any(is_wrong), "{found:?}");
        }
    }
}
