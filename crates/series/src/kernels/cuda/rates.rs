//! How fast a GPU is, and so how much work a launch may have. Costs are in clocks of one
//! multiprocessor.

use finecomb_gpu::cuda::GpuInfo;

use super::variants::WGMMA;

/// The seconds that a launch should take, so that progress, Ctrl-C and a desktop's watchdog work.
const LAUNCH_SECONDS: f64 = 0.06;

/// The multiply-adds of one multiprocessor in a clock. Only the H100's are measured; the others
/// follow from NVIDIA's peak rates.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    pub byte_products: f64,
    pub single_products: f64,
    pub double_products: f64,
    /// The clocks of all multiprocessors together in one launch.
    launch: f64,
}

impl Rates {
    pub fn of(gpu: &GpuInfo) -> Self {
        let (byte_products, single_products, double_products) = match gpu.capability.0 {
            90 | 100 => (2000.0, 128.0, 64.0),
            70 | 80 => (1700.0, 64.0, 32.0),
            75 => (800.0, 64.0, 2.0),
            _ => (950.0, 128.0, 2.0),
        };
        let launch = LAUNCH_SECONDS * gpu.multiprocessors as f64 * gpu.clock;
        Self { byte_products, single_products, double_products, launch }
    }

    /// The rates with this tensor kernel.
    pub fn with_kernel(self, kernel: &str) -> Self {
        if kernel == WGMMA.name { Self { byte_products: 4000.0, ..self } } else { self }
    }

    /// How many items of this `cost` one launch may have.
    pub fn in_launch(&self, cost: f64) -> usize {
        (self.launch / cost).max(1.0) as usize
    }

    /// The cost of an exact distance, or of z-normalising a subsequence, at six operations a sample.
    pub fn of_exact(&self, window: usize) -> f64 {
        16.0 + 6.0 * window as f64 / self.double_products
    }

    /// The cost of multiplying and testing a pair of vectors. A test costs as much as 12 more dimensions.
    pub fn of_product(&self, dimensions: usize) -> f64 {
        (dimensions + 12) as f64 / self.byte_products
    }

    /// The cost of turning a subsequence into a vector.
    pub fn of_embedding(&self, window: usize, dimensions: usize) -> f64 {
        window as f64
            * (2.0 * dimensions as f64 / self.single_products + 4.0 / self.double_products)
    }
}
