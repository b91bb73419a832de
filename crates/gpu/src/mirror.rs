//! Rust structs that mirror a kernel's structs, and the assertions that hold the two together.

use std::fmt::Write;

use crate::Source;

/// A type that can be copied to and from a device, since any bits are a valid value: a number, a
/// struct declared with [`mirror!`](crate::mirror), or an array of these.
///
/// # Safety
/// Any bits must be a valid value of the type.
#[allow(unsafe_code)]
pub unsafe trait Plain: Copy + Send + 'static {}

macro_rules! plain_numbers {
    ($($number:ty),*) => {$(
        // SAFETY: any bits are a number.
        #[allow(unsafe_code)]
        unsafe impl Plain for $number {}
    )*};
}
plain_numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

// SAFETY: an array has no bits but those of its elements.
#[allow(unsafe_code)]
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// A struct declared with [`mirror!`](crate::mirror).
pub trait Mirror: Plain {
    /// The name of the kernel's struct.
    const NAME: &'static str;
    /// For each field: the kernel's members that it covers, separated by commas, then its offset
    /// and its size in bytes.
    const FIELDS: &'static [(&'static str, usize, usize)];
}

/// Declares a `Copy` struct in C's layout that mirrors the kernel's struct named after the `=`.
/// [`Source::mirrors`] then has the kernel's compiler check the size and every offset.
///
/// A field stands for the member of the same name, or for the consecutive members after its `=`.
///
/// ```
/// finecomb_gpu::mirror! {
///     #[derive(Default)]
///     pub struct Arguments = "Launch" {
///         pub count: u32,
///         weights: [i32; 2] = "weight1, weight2",
///     }
/// }
/// let text = "struct Launch { unsigned count; int weight1, weight2; };";
/// let source = finecomb_gpu::Source::new("launch.cu", &[text]).mirrors::<Arguments>();
/// ```
#[macro_export]
macro_rules! mirror {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident = $kernel_name:literal {$(
            $(#[$field_attribute:meta])*
            $field_visibility:vis $field:ident: $type:ty $(= $members:literal)?
        ),+ $(,)?}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name {$($(#[$field_attribute])* $field_visibility $field: $type),+}

        // SAFETY: the struct has C's layout, and the bounds require each field to be `Plain`.
        #[allow(unsafe_code)]
        unsafe impl $crate::Plain for $name where $($type: $crate::Plain),+ {}

        impl $crate::Mirror for $name {
            const NAME: &'static str = $kernel_name;
            const FIELDS: &'static [(&'static str, usize, usize)] = &[$((
                [$($members,)? stringify!($field)][0],
                ::std::mem::offset_of!($name, $field),
                size_of::<$type>(),
            )),+];
        }
    };
}

/// Defines the assertions. NVRTC has no `offsetof`, only the intrinsic behind it. OpenCL C 1.2 has
/// no static assertions, so there they are left to the compilers that are built on Clang.
const MACROS: &str = "
#ifndef MIRROR_ASSERT
#define MIRROR_SIZE(type, member) sizeof(((type*)0)->member)
#if defined(__CUDACC_RTC__)
#define MIRROR_OFFSET(type, member) __INTADDR__(&((type*)0)->member)
#define MIRROR_ASSERT(holds, what) static_assert(holds, what \" differs from its Rust mirror\");
#elif defined(__clang__)
#define MIRROR_OFFSET(type, member) __builtin_offsetof(type, member)
#define MIRROR_ASSERT(holds, what) _Static_assert(holds, what \" differs from its Rust mirror\");
#else
#define MIRROR_ASSERT(holds, what)
#endif
#endif
";

impl Source {
    /// Appends static assertions that the kernel's struct has the size of `T`, and each of its
    /// members the offset and size of `T`'s field. A mirror inside `T` needs a call of its own.
    #[must_use]
    pub fn mirrors<T: Mirror>(mut self) -> Self {
        self.text.push_str(MACROS);
        let name = T::NAME;
        let mut assert = |left: &str, right: &str, what: &str| {
            let _ = writeln!(self.text, "MIRROR_ASSERT({left} == {right}, \"{what}\")");
        };
        for &(members, offset, size) in T::FIELDS {
            let mut place = offset.to_string();
            for member in members.split(',').map(str::trim) {
                let what = format!("the offset of {name}.{member}");
                assert(&format!("MIRROR_OFFSET({name}, {member})"), &place, &what);
                place += &format!(" + MIRROR_SIZE({name}, {member})");
            }
            assert(&place, &(offset + size).to_string(), &format!("the size of {name}.{members}"));
        }
        let size = size_of::<T>().to_string();
        assert(&format!("sizeof({name})"), &size, &format!("the size of {name}"));
        self
    }
}
