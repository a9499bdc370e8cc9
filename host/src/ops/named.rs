//! The names by which each front end offers an option's values.

/// Gives an enum `ALL`, `name`, `Display` and `FromStr`.
macro_rules! names {
    ($type:ident, $what:literal: $($variant:ident $name:literal),+) => {
        impl $type {
            /// Every value. A later release may add more.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// What it prints as and parses from.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name).ok_or_else(|| {
                    let message = format!("{name:?} is no {}: use one of {}", $what, [$($name),+].join(", "));
                    $crate::Error::new($crate::ErrorKind::Value, message)
                })
            }
        }
    };
}
pub(super) use names;

#[cfg(test)]
mod tests {
    use crate::ops::Precision;

    #[test]
    fn a_name_parses_back_and_a_wrong_one_gets_the_list() {
        for &precision in Precision::ALL {
            assert_eq!(precision.to_string().parse::<Precision>().unwrap(), precision);
        }
        let refusal = "fp8".parse::<Precision>().unwrap_err().to_string();
        assert_eq!(refusal, "\"fp8\" is no precision: use one of exact, split, tf32, bf16");
    }
}
