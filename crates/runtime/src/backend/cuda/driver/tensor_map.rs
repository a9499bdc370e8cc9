//! Tensor maps, which are newer than `cust`'s bindings.

use super::{Context, check, library};
use crate::{Error, ErrorKind, Result};
use inbounds_device::abi::MAP_WORDS;
use inbounds_sim::TensorMap;
use std::sync::OnceLock;

#[repr(C, align(128))]
struct Encoded([u64; MAP_WORDS]);

/// `cuTensorMapEncodeTiled`.
type Encode = unsafe extern "C" fn(
    map: *mut Encoded,
    data_type: u32,
    rank: u32,
    address: u64,
    extents: *const u64,
    strides: *const u64,
    box_extents: *const u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    l2_promotion: u32,
    fill: u32,
) -> u32;

const UINT16: u32 = 1;
const UINT32: u32 = 2;
const TFLOAT32: u32 = 11;
const NO_INTERLEAVE: u32 = 0;
const SWIZZLE_128_BYTES: u32 = 3;
const PROMOTE_128_BYTES: u32 = 2;
const FILL_WITH_ZEROS: u32 = 0;

fn encoder() -> Result<Encode> {
    static FOUND: OnceLock<Option<Encode>> = OnceLock::new();
    // SAFETY: this is its signature.
    let found = FOUND.get_or_init(|| unsafe { library::find("cuTensorMapEncodeTiled") });
    found.ok_or_else(|| Error::new(ErrorKind::Driver, "the CUDA driver has no tensor maps"))
}

impl Context {
    pub(crate) fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]> {
        let _entered = self.enter()?;
        let data_type = match (map.rounds, map.element) {
            (true, _) => TFLOAT32,
            (false, 2) => UINT16,
            (false, _) => UINT32,
        };
        let (box_extents, steps) = ([(128 / map.element) as u32, map.box_rows as u32, 1], [1; 3]);
        let (encode, mut encoded) = (encoder()?, Encoded([0; MAP_WORDS]));
        // SAFETY: each array has the length that a rank of 3 asks for, and the map is aligned. The call
        // does not touch the memory at `address`.
        let code = unsafe {
            encode(
                &mut encoded,
                data_type,
                3,
                map.address,
                map.extents.as_ptr(),
                map.strides.as_ptr(),
                box_extents.as_ptr(),
                steps.as_ptr(),
                NO_INTERLEAVE,
                SWIZZLE_128_BYTES,
                PROMOTE_128_BYTES,
                FILL_WITH_ZEROS,
            )
        };
        check("describe a tensor", library::result(Some(code)))?;
        Ok(encoded.0)
    }
}
