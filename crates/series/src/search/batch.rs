//! Sends small searches to the GPUs in batches, where that is faster than a search for each.

use std::sync::Arc;

use finecomb_core::{Context, Device, Devices, Result};
use finecomb_gpu::cuda::Gpu;
use finecomb_gpu::{Placement, automatic_gpu_start, is_automatic, place};

use super::budget::CELLS_PER_CORE_SECOND;
use super::input::{cells, warn_of_gaps};
use crate::data::{Marked, Neighbors, Options, ProfileMethod};
use crate::kernels::{BATCH_KERNEL, Batched, Batches, KERNELS, SmallSearch};

/// A CPU has ended a smaller search before it could be handed over.
const LEAST_CELLS: f64 = 5e5;

/// A series, and the second one of an AB-join.
pub(crate) type Pair<'a> = (Marked<'a>, Option<Marked<'a>>);

/// The neighbours for each of `pairs` that a batch has taken, with the name of its kernel. The others
/// need a search of their own.
pub(crate) fn search_in_batch(
    pairs: &[Pair],
    options: &Options,
    context: &Context,
) -> Result<Vec<Option<(Neighbors, String)>>> {
    let mut found: Vec<_> = pairs.iter().map(|_| None).collect();
    let is_automatic = is_automatic(context);
    let (mut small, mut all_cells) = (Vec::new(), 0.0);
    for (number, (series, against)) in pairs.iter().enumerate() {
        let cells = cells(series.values, against.map(|it| it.values), options)?;
        let points = series.values.len().max(against.map_or(0, |it| it.values.len()));
        let is_tiny = is_automatic && pairs.len() == 1 && cells < LEAST_CELLS;
        if SmallSearch::fits(options, points, cells) && !is_tiny {
            small.push((number, cells as u64));
            all_cells += cells;
        }
    }
    if small.is_empty() || options.method == ProfileMethod::Pruned || context.stores_work() {
        return Ok(found);
    }
    let open = || open(all_cells / CELLS_PER_CORE_SECOND, is_automatic, context);
    let batches = match context.siblings() {
        Some(siblings) => siblings.shared(open)?,
        None => open()?.map(Arc::new),
    };
    let Some(batches) = batches else { return Ok(found) };
    context.stage("search");
    let progress = context.progress(all_cells as u64);
    // So many at a time fill the GPUs, and let a cancellation take effect promptly.
    for small in small.chunks(64) {
        context.check()?;
        let prepare = |&(at, _): &(usize, u64)| SmallSearch::new(pairs[at].0, pairs[at].1, options);
        let searches: Vec<_> = small.iter().map(prepare).collect();
        let gaps: Vec<_> = searches.iter().map(|search| search.gaps).collect();
        let outcomes = batches.run(searches);
        for ((&(number, cells), gaps), outcome) in small.iter().zip(gaps).zip(outcomes) {
            match outcome {
                Batched::Found(neighbors) => {
                    warn(pairs[number], gaps, options, context);
                    found[number] = Some((neighbors, BATCH_KERNEL.name.into()));
                    progress.advance(cells)?;
                }
                Batched::Declined => {}
                Batched::Failed(gpu, error) if is_automatic => {
                    context.leave_out(Device::Cuda(gpu), &error)
                }
                Batched::Failed(_, error) => return Err(error),
            }
        }
    }
    context.stage("output");
    Ok(found)
}

/// Opens the GPUs for batches, if the run asks for CUDA alone or if they would be faster than its CPU.
fn open(core_seconds: f64, is_automatic: bool, context: &Context) -> Result<Option<Batches>> {
    let core_seconds = core_seconds * context.siblings().map_or(1, |it| it.turns()) as f64;
    let is_cuda = |device: &Device| matches!(device, Device::EveryCuda | Device::Cuda(_));
    let is_wanted = match (context.devices(), context.kernel()) {
        (Devices::Named(devices), _) if !devices.iter().all(is_cuda) => false,
        (_, Some(kernel)) => kernel.eq_ignore_ascii_case(BATCH_KERNEL.name),
        _ => !is_automatic || automatic_gpu_start(context, core_seconds).is_some(),
    };
    let mut gpus = Vec::new();
    for placement in if is_wanted { place(context, KERNELS, core_seconds)? } else { Vec::new() } {
        if let Placement::Cuda(gpu, _) = placement {
            gpus.extend(context.siblings().map(|_| Gpu::open(gpu.info())).transpose()?);
            gpus.push(gpu);
        }
    }
    (!gpus.is_empty()).then(|| Batches::new(gpus)).transpose()
}

fn warn((series, against): Pair, gaps: [usize; 2], options: &Options, context: &Context) {
    let each = [series].into_iter().chain(against).zip(gaps);
    for ((series, gaps), what) in each.zip(["the series", "the second series"]) {
        warn_of_gaps(gaps, series.values.len() + 1 - options.window, what, context);
    }
}
