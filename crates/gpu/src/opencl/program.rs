//! Building OpenCL programs, and keeping their binaries.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex};

use finecomb_core::{Error, Observer, Remedy, Result, lock};

use super::accelerator::{Accelerator, AcceleratorInfo, discover};
use crate::{Source, cache};

type Built = Arc<opencl3::program::Program>;

/// The loaded programs, by the device's number and the program's key.
static PROGRAMS: Mutex<BTreeMap<(usize, String), Built>> = Mutex::new(BTreeMap::new());

/// A hash of everything that a binary depends on.
fn key(info: &AcceleratorInfo, source: &Source) -> String {
    cache::digest(&format!("{}\n{}\n{}", info.name, info.driver, compiler_input(source)))
}

/// The part of a program's key that is the same on every device.
pub(crate) fn compiler_input(source: &Source) -> String {
    format!("{}\n{}", options(source), source.text)
}

fn options(source: &Source) -> String {
    format!("-cl-std=CL1.2 -w {}", source.options.join(" "))
}

impl Accelerator {
    /// The kernels of `source`, from memory, from the disk cache or freshly built.
    pub(super) fn program(&self, source: &Source) -> Result<Built> {
        let key = key(self.info(), source);
        match lock(&PROGRAMS).entry((self.info().ordinal, key.clone())) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => {
                let binary =
                    cache::get_or_build(cache::folder().as_deref(), &key, || self.build(source))?;
                Ok(entry.insert(self.load(&binary, source)?).clone())
            }
        }
    }

    fn build(&self, source: &Source) -> Result<Vec<u8>> {
        let built = opencl3::program::Program::create_and_build_from_source(
            &self.context,
            &source.text,
            &options(source),
        );
        let refused = |log| {
            let (program, device) = (source.name, &self.info().name);
            self.failure(Error::Device(format!(
                "OpenCL cannot build {program} for {device}: {log}"
            )))
        };
        Ok(built.map_err(refused)?.get_binaries().map_err(|it| self.driver_failure(it))?.concat())
    }

    fn load(&self, binary: &[u8], source: &Source) -> Result<Built> {
        let program = opencl3::program::Program::create_and_build_from_binary(
            &self.context,
            &[binary],
            &options(source),
        );
        Ok(Arc::new(program.map_err(|it| self.driver_failure(it))?))
    }
}

/// A program binary as a file: a line with [`MAGIC`](Self::MAGIC), then a SHA-256 of the rest,
/// which is the program's key and the driver's binary.
pub struct Prebuilt;

impl Prebuilt {
    /// The first line, with the format's version.
    pub const MAGIC: &[u8] = b"finecomb program 1\n";

    /// Builds `source` for this device, and returns the contents of the file.
    pub fn save(accelerator: &Accelerator, source: &Source) -> Result<Vec<u8>> {
        let content =
            [key(accelerator.info(), source).into_bytes(), accelerator.build(source)?].concat();
        Ok([Self::MAGIC, &cache::sealed(&content)].concat())
    }

    /// Loads the program in the file `name`, to be used in place of a device's `source`, and returns
    /// the device that it is for. A driver may abort on a damaged binary, so the checksum
    /// is verified first.
    pub fn install(
        name: &str,
        file: &[u8],
        source: impl Fn(&AcceleratorInfo) -> Source,
        observer: &dyn Observer,
    ) -> Result<AcceleratorInfo> {
        let remedy = observer.spell(Remedy::option("save_binary"));
        let refusal = |cause| Error::Data(format!("{name} {cause}; make it again with {remedy}"));
        let sealed = file
            .strip_prefix(Self::MAGIC)
            .ok_or_else(|| refusal("is not a program binary of finecomb"))?;
        let content = cache::unsealed(sealed).ok_or_else(|| refusal("is damaged or cut short"))?;
        for info in discover()? {
            let source = &source(&info);
            let key = key(&info, source);
            if let Some(binary) = content.strip_prefix(key.as_bytes()) {
                lock(&PROGRAMS)
                    .insert((info.ordinal, key), Accelerator::open(&info)?.load(binary, source)?);
                return Ok(info);
            }
        }
        Err(refusal("was built for another device, driver or version of the kernel"))
    }
}
