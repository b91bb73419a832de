//! Scans as one job: its tasks, its workers, and its stored form.
//!
//! For each scan in turn, the stored payload has a list for each row of the finished work ranges:
//! the number of entries, then each entry's column and common bits. All numbers are 4 bytes,
//! little-endian.

use std::ops::Range;

use finecomb_core::{
    Context, Decoder, Identity, Job, Progress, Result, Storable, WHOLE, WorkRange, Worker, scaled,
};
use rayon::prelude::*;

use crate::exact::scan::{Admit, Entry, Scan, TopK};
use crate::kernels::interface::ScanKernel;

/// The fewest empty lists that a thread makes at a time.
const LISTS_PER_TASK: usize = 1 << 14;

/// A job that runs its scans one after another, so that a device seldom switches between them.
pub(crate) struct ScanJob<'a>(pub &'a [Scan<'a>]);

/// The partial result of one scan: for each finished band (range of rows), the index of its first
/// row and its rows' lists. A list with the scan's full depth may have been cut off after its last
/// entry.
pub(crate) type Bands = Vec<(usize, Vec<TopK>)>;

/// The indices of the scan's rows that hold the pairs of this work range.
fn rows_of(scan: &Scan, range: &WorkRange) -> Range<usize> {
    let rows = scan.rows.len() as u64;
    let Range { start, end } = match scan.admit {
        Admit::UpperTriangle => {
            let after = scaled(&(WHOLE - range.end..WHOLE - range.start), rows * rows);
            rows - after.end.isqrt()..rows - after.start.isqrt()
        }
        _ => scaled(range, rows),
    };
    start as usize..end as usize
}

/// Splits a global work range into one range for each scan. `sizes` holds the number of pairs in
/// each scan.
fn split_range(sizes: &[u64], range: &WorkRange) -> Vec<WorkRange> {
    let (all, mut before) = (sizes.iter().map(|&size| u128::from(size)).sum::<u128>().max(1), 0);
    let of_one = |&size: &u64| {
        let edges = [before, before + u128::from(size)];
        let [start, end] = edges.map(|edge| (edge * u128::from(WHOLE) / all) as u64);
        before = edges[1];
        let own = |at: u64| match at {
            _ if at <= start && at < WHOLE => 0,
            _ if at >= end => WHOLE,
            _ => (at - start) * WHOLE / (end - start),
        };
        own(range.start)..own(range.end)
    };
    sizes.iter().map(of_one).collect()
}

impl ScanJob<'_> {
    fn rows_in(&self, range: &WorkRange) -> Vec<Range<usize>> {
        let pairs: Vec<_> = self.0.iter().map(Scan::pairs).collect();
        let ranges = split_range(&pairs, range);
        self.0.iter().zip(&ranges).map(|(scan, own)| rows_of(scan, own)).collect()
    }
}

impl Job for ScanJob<'_> {
    type Task = Vec<Range<usize>>;
    type Partial = Vec<Bands>;
    /// For each scan and row, the entries, best first.
    type Output = Vec<Vec<Vec<Entry>>>;

    fn task(&self, range: &WorkRange) -> Option<Self::Task> {
        let task = self.rows_in(range);
        task.iter().any(|rows| !rows.is_empty()).then_some(task)
    }

    fn cost(&self, task: &Self::Task) -> u64 {
        self.0
            .iter()
            .zip(task)
            .map(|(scan, rows)| scan.pairs_in(rows, &(0..scan.columns.len())))
            .sum()
    }

    fn merge(&self, mut left: Vec<Bands>, right: Vec<Bands>) -> Vec<Bands> {
        left.iter_mut().zip(right).for_each(|(bands, more)| bands.extend(more));
        left
    }

    fn finish(&self, whole: Vec<Bands>, context: &Context) -> Result<Self::Output> {
        let finish = |mut bands: Bands| {
            bands.sort_by_key(|&(start, _)| start);
            // Collecting reuses each band's memory.
            let mut bands = bands
                .into_iter()
                .map(|(_, band)| band.into_iter().map(TopK::into_vec).collect::<Vec<_>>());
            let mut lists = bands.next().unwrap_or_default();
            lists.extend(bands.flatten());
            context.install(|| lists.par_iter_mut().for_each(|list| list.sort_unstable()));
            lists
        };
        Ok(whole.into_iter().map(finish).collect())
    }
}

impl Storable for ScanJob<'_> {
    fn kind(&self) -> &'static str {
        "records link"
    }

    fn identify(&self, identity: &mut Identity) {
        for scan in self.0 {
            identity.add_numbers([scan.depth, matches!(scan.admit, Admit::UpperTriangle).into()]);
            if scan.rows.len() < scan.a.records.len() {
                identity.add(scan.rows.iter().map(|row| row.to_le_bytes()));
            }
            identity.add_bytes(scan.threshold.to_string().as_bytes());
            for set in [scan.a, scan.b] {
                identity.add_batches(&set.records, |identity, records| {
                    for &record in records {
                        identity.add_bytes(set.filters.get(record));
                        if let Some(blocks) = &set.blocks {
                            identity.add(blocks.of(record).iter().map(|block| block.to_le_bytes()));
                        }
                    }
                });
            }
        }
    }

    fn encode(&self, partial: &Vec<Bands>) -> Vec<u8> {
        let mut payload = Vec::new();
        for bands in partial {
            let mut bands: Vec<_> = bands.iter().collect();
            bands.sort_by_key(|(start, _)| start);
            for list in bands.into_iter().flat_map(|(_, lists)| lists) {
                payload.extend((list.len() as u32).to_le_bytes());
                payload.extend(
                    list.iter()
                        .flat_map(|entry| [entry.b, entry.score.common()])
                        .flat_map(u32::to_le_bytes),
                );
            }
        }
        payload
    }

    fn decode(&self, payload: &mut Decoder, done: &[WorkRange]) -> Option<Vec<Bands>> {
        let mut list = |scan: &Scan, a: u32| -> Option<TopK> {
            let length = payload.u32().filter(|&length| length as usize <= scan.depth)?;
            let entry = |_| {
                let (b, common) = (payload.u32()?, payload.u32()?);
                let most = scan.a.ones[a as usize].min(*scan.b.ones.get(b as usize)?);
                (common <= most).then(|| Entry { score: scan.score(a, b, common), b })
            };
            (0..length).map(entry).collect()
        };
        let tasks: Vec<_> = done.iter().map(|range| self.rows_in(range)).collect();
        let mut bands = |(index, scan): (usize, &Scan)| -> Option<Bands> {
            let band = |rows: Range<usize>| {
                Some((
                    rows.start,
                    scan.rows[rows].iter().map(|&a| list(scan, a)).collect::<Option<_>>()?,
                ))
            };
            tasks.iter().map(|task| task[index].clone()).map(band).collect()
        };
        self.0.iter().enumerate().map(&mut bands).collect()
    }
}

/// Prepares a scan on one device.
pub(crate) type Opener<'a> =
    Box<dyn Fn(&'a Scan<'a>) -> Result<Box<dyn ScanKernel + 'a>> + Send + 'a>;

/// One device, and the partial results that it has found.
pub(crate) struct ScanWorker<'a> {
    scans: &'a [Scan<'a>],
    open: Opener<'a>,
    /// The index and the kernel of the one scan that the device holds.
    opened: Option<(usize, Box<dyn ScanKernel + 'a>)>,
    found: Vec<Bands>,
}

impl<'a> ScanWorker<'a> {
    pub fn new(scans: &'a [Scan<'a>], open: Opener<'a>) -> Result<Self> {
        let first = scans.iter().position(|scan| scan.pairs() > 0);
        let opened =
            first.map(|index| open(&scans[index]).map(|kernel| (index, kernel))).transpose()?;
        Ok(Self { scans, open, opened, found: vec![Bands::new(); scans.len()] })
    }
}

impl Worker<ScanJob<'_>> for ScanWorker<'_> {
    fn run(&mut self, task: &Vec<Range<usize>>, progress: &Progress) -> Result<()> {
        let mut bands = Vec::new();
        for (index, (scan, rows)) in self.scans.iter().zip(task).enumerate() {
            // On one thread, touching the memory of a million lists would delay a GPU noticeably.
            let lists = rows.clone().into_par_iter().with_min_len(LISTS_PER_TASK);
            let mut lists: Vec<_> =
                progress.context().install(|| lists.map(|_| TopK::new()).collect());
            if !rows.is_empty() && scan.pairs() > 0 {
                let kept = self.opened.take().filter(|(opened, _)| *opened == index);
                let mut kernel =
                    kept.map_or_else(|| (self.open)(scan), |(_, kernel)| Ok(kernel))?;
                kernel.fill(rows.clone(), &mut lists, progress)?;
                self.opened = Some((index, kernel));
            }
            bands.push((rows.start, lists));
        }
        self.found.iter_mut().zip(bands).for_each(|(found, band)| found.push(band));
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<Bands>> {
        Ok(self.found.iter_mut().map(std::mem::take).collect())
    }

    fn survives_cancel(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scans_follow_each_other_and_even_empty_ones_are_covered_once() {
        let of_half = |half: u64| {
            split_range(&[0, 10, 0, 30, 0], &(half * WHOLE / 2..(half + 1) * WHOLE / 2))
        };
        assert_eq!(of_half(0), [0..WHOLE, 0..WHOLE, 0..WHOLE, 0..WHOLE / 3, 0..0]);
        assert_eq!(
            of_half(1),
            [WHOLE..WHOLE, WHOLE..WHOLE, WHOLE..WHOLE, WHOLE / 3..WHOLE, 0..WHOLE]
        );
        assert_eq!(split_range(&[0, 0], &(0..1)), [0..WHOLE, 0..WHOLE]);
        assert_eq!(split_range(&[7], &(5..WHOLE - 1))[0], 5..WHOLE - 1);
    }
}
