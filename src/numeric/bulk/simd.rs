//! Run-time selection of the SIMD instruction set.
//!
//! The loops are ordinary branch-free Rust. Each loop is compiled once for each `VectorLevel` and
//! auto-vectorised, so all levels compute the same results.

use std::cell::Cell;

/// A SIMD instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum VectorLevel {
    /// The baseline instructions of the build target.
    #[strum(serialize = "portable")]
    Portable,
    /// x86-64 AVX2.
    #[strum(serialize = "AVX2")]
    Avx2,
    /// x86-64 AVX-512.
    #[strum(serialize = "AVX-512")]
    Avx512,
}

impl VectorLevel {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the value called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

thread_local! {
    /// This thread's selected level, which the host always supports.
    static SELECTED_LEVEL: Cell<VectorLevel> = Cell::new(VectorLevel::detect_best());
}

impl VectorLevel {
    /// Returns the highest level that the host supports, which is the default level.
    pub fn detect_best() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has_feature;
            if has_feature!("avx2") && has_feature!("fma") {
                let has_avx512 = has_feature!("avx512f")
                    && has_feature!("avx512bw")
                    && has_feature!("avx512dq")
                    && has_feature!("avx512vl");
                return if has_avx512 { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Portable
    }

    /// Returns the levels that the host supports.
    pub fn list_supported() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|&level| level <= Self::detect_best())
    }

    /// Limits the calling thread to this level or the host's highest, whichever is lower, for tests and
    /// benchmarks.
    pub fn select_for_thread(self) {
        SELECTED_LEVEL.set(self.min(Self::detect_best()));
    }
}

/// Runs `kernel`, which must be `#[inline(always)]`, with the selected instruction set.
#[inline(always)]
pub(in crate::numeric) fn run_vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn run_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        fn run_avx512<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        match SELECTED_LEVEL.get() {
            // SAFETY: `SELECTED_LEVEL` never exceeds `detect_best`, which detected the AVX-512 features.
            VectorLevel::Avx512 => return unsafe { run_avx512(kernel) },
            // SAFETY: `SELECTED_LEVEL` never exceeds `detect_best`, which detected AVX2 and FMA.
            VectorLevel::Avx2 => return unsafe { run_avx2(kernel) },
            VectorLevel::Portable => {}
        }
    }
    kernel()
}
