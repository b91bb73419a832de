//! Checks that a job fits in the available memory, and allocates large vectors quickly.

use crate::{Error, Result};

/// Up to this many bytes are granted without asking for the free memory, which would slow small calls.
const ALWAYS_GRANTED: u64 = 64 << 20;

/// Fails if `bytes` more do not fit in the host's memory, the limits of its cgroups or `ulimit -v`.
/// The message reads "`what` needs about ...; `remedy`".
pub fn ensure_memory(bytes: u64, what: &str, remedy: &str) -> Result<()> {
    let mut available = address_space_left().unwrap_or(u64::MAX);
    // A system that does not report its memory is not asked.
    if bytes > ALWAYS_GRANTED && sysinfo::IS_SUPPORTED_SYSTEM {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let in_cgroups = crate::cgroups::memory_left().unwrap_or(u64::MAX);
        available = available.min(system.available_memory()).min(in_cgroups);
    }
    if bytes <= available {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "{what} needs about {} of memory and {} is available; {remedy}",
        readable_bytes(bytes),
        readable_bytes(available)
    )))
}

/// The bytes left under the limit on the address space, which batch systems set. Linux only.
#[cfg(target_os = "linux")]
fn address_space_left() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call only fills the struct.
    #[allow(unsafe_code)]
    unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &mut limit)
    };
    let limit = Some(limit.rlim_cur).filter(|&limit| limit != libc::RLIM_INFINITY)?;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let used: u64 = status.split_once("VmSize:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(limit.saturating_sub(1024 * used))
}

#[cfg(not(target_os = "linux"))]
fn address_space_left() -> Option<u64> {
    None
}

/// An empty vector with this capacity. On Linux a large one asks for huge pages, as NumPy's arrays
/// do, which makes touching and freeing it several times faster.
pub fn large_vec<T>(capacity: usize) -> Vec<T> {
    with_huge_pages(Vec::with_capacity(capacity))
}

/// Asks for huge pages for the room of `values` that is yet to be touched, as [`large_vec`] does.
pub fn with_huge_pages<T>(values: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = values.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let length =
            (values.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range lies inside the allocation, and this advice changes no contents.
            #[allow(unsafe_code)]
            unsafe {
                libc::madvise(start.add(skipped).cast_mut().cast(), length, libc::MADV_HUGEPAGE)
            };
        }
    }
    values
}

/// Asks an x86-64 CPU to bring up to `count` of `values`, from `first` on, into its cache.
#[inline(always)]
pub fn prefetch<T>(values: &[T], first: usize, count: usize) {
    const CACHE_LINE: usize = 64;
    let start = values.as_ptr().wrapping_add(first).cast::<i8>();
    for line in 0..(start.addr() % CACHE_LINE + count * size_of::<T>()).div_ceil(CACHE_LINE) {
        let _address = start.wrapping_add(line * CACHE_LINE);
        // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address neither faults nor reads.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
        }
    }
}

/// Formats a number of bytes, such as `1.5 GB`.
pub fn readable_bytes(bytes: u64) -> String {
    bytes_with_decimals(bytes, 1)
}

/// Like [`readable_bytes`], with this many decimals.
pub fn bytes_with_decimals(bytes: u64, decimals: usize) -> String {
    let (unit, name) = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB")]
        .into_iter()
        .find(|&(unit, _)| bytes as f64 >= unit)
        .unwrap_or((1e3, "kB"));
    format!("{:.decimals$} {name}", bytes as f64 / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_need_beyond_any_machine_is_refused_with_its_size() {
        assert!(ensure_memory(100 << 20, "the job", "shrink it").is_ok());
        let message = ensure_memory(5e15 as u64, "the job", "shrink it").unwrap_err().to_string();
        assert!(message.starts_with("the job needs about 5000.0 TB"), "{message}");
        assert!(message.ends_with("; shrink it"), "{message}");
    }
}
