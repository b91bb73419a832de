//! Parses a list of devices, such as `cuda:0,1+cpu`.

use std::str::FromStr;

use crate::{Error, Result};

/// One term of a device list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The CPU, with the run's threads.
    Cpu,
    /// Every CUDA GPU.
    EveryCuda,
    /// The CUDA GPU with this number.
    Cuda(usize),
    /// Every OpenCL device that is not a CPU, or the OpenCL CPUs if there is no other device.
    EveryOpenCl,
    /// The OpenCL device with this number.
    OpenCl(usize),
}

/// The devices that the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Devices {
    /// Whatever is fastest for the size of the job.
    #[default]
    Auto,
    /// Exactly these devices, fed from one queue. A GPU may be listed more than once.
    Named(Vec<Device>),
}

impl FromStr for Devices {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || {
            Error::Usage(format!(
                "unknown device '{text}': use auto, cpu, cuda[:0,1] or opencl[:0,1], joined by + for several"
            ))
        };
        let list = text.trim().to_ascii_lowercase();
        if list == "auto" {
            return Ok(Self::Auto);
        }
        let mut devices = Vec::new();
        for term in list.split('+').map(str::trim) {
            match term.split_once(':') {
                None if term == "cpu" => devices.push(Device::Cpu),
                None if term == "cuda" => devices.push(Device::EveryCuda),
                None if term == "opencl" => devices.push(Device::EveryOpenCl),
                Some((kind @ ("cuda" | "opencl"), numbers)) => {
                    let numbered = if kind == "cuda" { Device::Cuda } else { Device::OpenCl };
                    for number in numbers.split(',') {
                        devices.push(numbered(number.trim().parse().map_err(|_| invalid())?));
                    }
                }
                _ => return Err(invalid()),
            }
        }
        Ok(Self::Named(devices))
    }
}

#[cfg(test)]
mod tests {
    use super::{Device::*, *};

    #[test]
    fn lists_keep_their_order_and_repeats() {
        assert_eq!("Auto".parse::<Devices>().unwrap(), Devices::Auto);
        assert_eq!("cuda".parse::<Devices>().unwrap(), Devices::Named(vec![EveryCuda]));
        assert_eq!(
            "CUDA:1, 1 + cpu+opencl:2+OpenCL".parse::<Devices>().unwrap(),
            Devices::Named(vec![Cuda(1), Cuda(1), Cpu, OpenCl(2), EveryOpenCl])
        );
    }

    #[test]
    fn anything_else_is_bad_usage() {
        for text in ["", "gpu", "cuda:", "cuda:-1", "cpu:0", "auto+cpu", "cpu+"] {
            assert!(matches!(text.parse::<Devices>(), Err(Error::Usage(_))), "{text}");
        }
    }
}
