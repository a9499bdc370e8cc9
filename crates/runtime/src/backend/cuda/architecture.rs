//! Which of a kernel's modules a GPU loads.

use crate::{Error, ErrorKind, Result};

/// The compute capabilities that kernels are compiled for, with the shared memory that a block may
/// have on a GPU of just that capability.
const ARCHITECTURES: [(u32, usize); 3] = [(75, 64 << 10), (80, 163 << 10), (HOPPER, 227 << 10)];
/// Code for this one is sm_90a, which later GPUs do not run.
pub(super) const HOPPER: u32 = 90;

/// The architecture to load, and the limit on shared memory that forcing one brings.
pub(super) fn choose_architecture(capability: u32, forced: Option<&str>) -> Result<(u32, usize)> {
    let runs = |code: u32| code == capability || code < capability && code != HOPPER;
    let mut usable = ARCHITECTURES.into_iter().filter(|&(oldest, _)| runs(oldest));
    let names: Vec<_> = usable.clone().map(|(oldest, _)| format!("sm_{oldest}")).collect();
    let chosen = match forced {
        Some(name) => {
            usable.find(|(oldest, _)| name.replace("90a", "90") == format!("sm_{oldest}"))
        }
        None => usable.next_back().map(|(oldest, _)| (oldest, usize::MAX)),
    };
    chosen.ok_or_else(|| {
        let message = match forced {
            Some(name) if !names.is_empty() => {
                format!("INBOUNDS_ARCH is {name:?}: on this GPU it can be {}", names.join(" or "))
            }
            _ => format!("this GPU is sm_{capability}, and inbounds needs sm_75 or later"),
        };
        Error::new(ErrorKind::Unavailable, message)
    })
}

#[cfg(test)]
mod tests {
    use super::choose_architecture;

    #[test]
    fn a_gpu_takes_the_newest_architecture_unless_one_is_forced() {
        assert_eq!(choose_architecture(75, None).unwrap().0, 75);
        assert_eq!(choose_architecture(90, None).unwrap().0, 90);
        assert_eq!(choose_architecture(90, Some("sm_90a")).unwrap().0, 90);
        assert_eq!(choose_architecture(120, None).unwrap(), (80, usize::MAX));
        assert_eq!(choose_architecture(90, Some("sm_75")).unwrap(), (75, 64 << 10));
        let refusal =
            |capability, forced| choose_architecture(capability, forced).unwrap_err().to_string();
        assert_eq!(
            refusal(75, Some("sm_80")),
            "INBOUNDS_ARCH is \"sm_80\": on this GPU it can be sm_75"
        );
        assert_eq!(refusal(70, None), "this GPU is sm_70, and inbounds needs sm_75 or later");
    }
}
