//! A file's format, which its extension gives in any letter case.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Npy,
    Npz,
    Mat,
    Mtx,
    Safetensors,
    /// With the delimiter that the extension promises, and that is written.
    Text(u8),
}

impl Format {
    /// The format of `path`, or else what to save instead.
    pub(super) fn of(path: &Path) -> Result<Self, &'static str> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str().unwrap_or_default() {
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "mat" => Self::Mat,
            "mtx" | "mm" => Self::Mtx,
            "safetensors" => Self::Safetensors,
            "csv" => Self::Text(b','),
            "tsv" | "tab" => Self::Text(b'\t'),
            "txt" | "dat" => Self::Text(b' '),
            "pt" | "pth" | "ckpt" => {
                return Err("a PyTorch checkpoint is a pickle, which is not read: save it with \
                            safetensors.torch.save_file(model.state_dict(), 'model.safetensors')");
            }
            "pkl" | "pickle" => return Err("a pickle is not read: save the array with numpy.save"),
            "h5" | "hdf5" => return Err("HDF5 is not read: save the data set with numpy.save"),
            "xls" | "xlsx" | "ods" => return Err("a workbook is not read: save the sheet as CSV"),
            "gz" | "bz2" | "xz" | "zst" | "zip" => return Err("it is compressed: unpack it first"),
            _ => {
                return Err(
                    "the name must end in .npy or .npz, .mat, .mtx, .safetensors, .csv, .tsv, \
                            .txt or .dat",
                );
            }
        })
    }
}
