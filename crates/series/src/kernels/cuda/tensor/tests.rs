use std::sync::{Arc, Mutex};
use std::time::Duration;

use finecomb_core::{CpuKernel, Job, PartialResult, Run, Storage, Store};
use finecomb_gpu::cuda::{Gpu, discover};
use finecomb_gpu::testing::assert_compiles;
use proptest::prelude::*;

use super::layout::Layout;
use super::*;
use crate::data::Options;
use crate::exact::{Join, Subsequences};
use crate::kernels::cuda::variants::{FP64, MMA, WGMMA};
use crate::kernels::cuda::{arguments, exact, lists, refine};
use crate::kernels::prepared::Search;
use crate::search::profile;
use crate::tests::signals::{mixture, noise, noisy_sine, walk, with};

#[test]
fn the_kernels_compile() {
    for source in [lists::source(), refine::source(), exact::source()] {
        assert_compiles(&FP64, &source, arguments::THREADS, 0);
    }
    for (dimensions, normalized) in [(64, true), (128, true), (128, false)] {
        let layout = Layout { dimensions, normalized };
        assert_compiles(&MMA, &vectors::source(layout), TILE, 0);
        for kernel in [WGMMA, MMA] {
            for mode in [ScanMode::Best, ScanMode::Passing] {
                let shared_bytes = scan::shared_bytes(kernel.name, dimensions);
                assert_compiles(
                    &kernel,
                    &scan::source(kernel.name, layout, mode),
                    scan::THREADS,
                    shared_bytes,
                );
            }
        }
    }
}

fn with_search(series: &[f64], window: usize, join: Join, test: impl FnOnce(&Search)) {
    with_options(series, &Options::new(window), join, test);
}

fn with_options(series: &[f64], options: &Options, join: Join, test: impl FnOnce(&Search)) {
    let level = CpuKernel::best().level();
    let subsequences =
        Subsequences::new(series, options, level, &Context::new(&Run::new()).unwrap()).unwrap();
    test(&Search::new(&subsequences, &subsequences, join, options, level));
}

/// The bound rests on this: the projection and the residual never lengthen a difference.
#[test]
fn the_basis_is_a_rotated_projection() {
    let sizes = [(3, 64), (62, 64), (63, 64), (100, 128), (1030, 128)];
    for ((window, dimensions), normalized) in
        sizes.into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        let coordinates = Layout { dimensions, normalized }.coordinates();
        with_options(
            &walk(1200, 1),
            &Options::new(window).normalize(normalized),
            Join::AbJoin,
            |search| {
                let basis = Spectrum::of(search).unwrap().basis(dimensions);
                let rows: Vec<_> = basis.chunks(dimensions).collect();
                assert_eq!(rows.len(), window + 1);
                // The rows span a space of full rank or less, and their Gram matrix is the identity on it.
                let gram = |i: usize, j: usize| -> f64 {
                    rows.iter().map(|row| f64::from(row[i]) * f64::from(row[j])).sum()
                };
                let gram: Vec<Vec<_>> = (0..dimensions)
                    .map(|i| (0..dimensions).map(|j| gram(i, j)).collect())
                    .collect();
                let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
                for (i, j) in (0..dimensions).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                    assert!((dot(&gram[i], &gram[j]) - gram[i][j]).abs() < 1e-6);
                }
                let rank: f64 = (0..dimensions).map(|i| gram[i][i]).sum();
                assert!(
                    (rank - (window + usize::from(!normalized)).min(coordinates) as f64).abs()
                        < 1e-4
                );
                for (index, row) in rows.iter().enumerate() {
                    let along_residual: f32 = row.iter().zip(rows[0]).map(|(a, b)| a * b).sum();
                    assert!((along_residual - f32::from(index == 0)).abs() < 1e-6);
                    assert!(row[coordinates..].iter().all(|&it| it == 0.0));
                }
            },
        );
    }
}

#[test]
fn the_spectrum_tells_smooth_windows_from_noise() {
    let promising = |series: Vec<f64>, window, expected: [bool; 2]| {
        with_search(&series, window, Join::AbJoin, |search| {
            let spectrum = Spectrum::of(search).unwrap();
            assert_eq!(DIMENSIONS.map(|size| spectrum.promises(size)), expected, "{window}");
        });
    };
    promising(walk(100_000, 1), 512, [true, true]);
    promising(noise(100_000, 1), 128, [false, true]);
    promising(noise(100_000, 1), 512, [false, false]);
}

proptest! {
    #![proptest_config(crate::tests::seeded(100))]

    #[test]
    fn blocks_cover_their_stripe(
        subsequences in 1..9000usize,
        exclusion in prop_oneof![0..40usize, 0..9000usize],
        sides: bool,
        (first, last) in (0..=16u64, 0..=16u64),
        cells in proptest::collection::vec((0..9000i64, 0..9000i64), 300),
    ) {
        let series = Region::whole(subsequences, subsequences, Some(exclusion));
        let range = finecomb_core::WHOLE / 16 * first.min(last)..finecomb_core::WHOLE / 16 * first.max(last);
        let Some(stripe) = series.work_range(&range) else { return Ok(()) };
        let blocks = Block::covering(std::slice::from_ref(&stripe), Join::SelfJoin { exclusion, sides });
        let corners = [(0, 0), (0, -1), (-1, 0), (-1, -1)];
        for (row, column) in cells.into_iter().chain(corners) {
            let row = stripe.rows.start + row.rem_euclid(stripe.height());
            let first = row + exclusion as i64 + 1;
            let column = first + column.rem_euclid(stripe.columns.end - first);
            let holding = blocks.iter().map(Block::ranges).filter(|[rows, columns]| rows.contains(&row) && columns.contains(&column));
            prop_assert_eq!(holding.count(), 1);
        }
    }

    #[test]
    fn batches_take_each_block_once_by_class_and_pass(
        mut passes in proptest::collection::vec(proptest::collection::vec((0..5usize, 0..9u64), 0..20), 1..3),
        least_steps in 0..40u64,
    ) {
        passes.iter_mut().for_each(|pass| pass.sort_unstable());
        let (mut taken, mut latest) = (vec![0; passes.len()], (0, 0));
        for batch in batches(&passes, least_steps) {
            let mut blocks = Vec::new();
            for (pass, stretch) in batch.into_iter().enumerate() {
                prop_assert_eq!(std::mem::replace(&mut taken[pass], stretch.end), stretch.start);
                blocks.extend(stretch.map(|block| (passes[pass][block as usize], pass)));
            }
            let places = blocks.iter().map(|&((class, _), pass)| (class, pass));
            prop_assert!(places.clone().all(|place| place >= latest));
            prop_assert!(blocks.iter().map(|((_, steps), _)| steps).sum::<u64>() < least_steps + 9);
            latest = places.max().unwrap();
        }
        prop_assert!(taken.iter().zip(&passes).all(|(&taken, pass)| taken as usize == pass.len()));
    }

    /// Each row's pruning threshold is set to the key of one pair, which the scan must then queue.
    #[test]
    fn a_pair_at_its_threshold_passes(
        series in proptest::collection::vec(mixture(), 1..8).prop_map(|parts| parts.concat()),
        window in prop_oneof![3..70usize, 120..300usize],
        shift in prop_oneof![0..3usize, 0..1000usize],
        normalize: bool,
    ) {
        if series.len() >= window {
            let options = Options::new(window).normalize(normalize);
            with_options(&series, &options, Join::SelfJoin { exclusion: 0, sides: true }, |search| {
                check_bound(search, shift + 1);
            });
        }
    }
}

fn check_bound(search: &Search, diagonal: usize) {
    let Some(spectrum) = Spectrum::of(search) else { return };
    let (subsequences, searched) = search.series().next().unwrap();
    let pairs = subsequences.positions().map(|row| [row, row + diagonal]);
    let pairs: Vec<_> =
        pairs.filter(|pair| pair.iter().all(|&at| searched.get(at) == Some(&true))).collect();
    let mut entries = vec![Entry::new(0, (0, 0)); search.lists()];
    for &[row, column] in &pairs {
        let key = search.exact_distance(row, column).key;
        entries[row] = Entry::new(column as u32, (key, key));
    }
    let context = Context::new(&Run::new().threads(1)).unwrap();
    let all = search.matrix.rows.clone();
    let capacity = all.clone().count().next_multiple_of(BLOCK_ROWS).pow(2);
    for (gpu, kernel) in tensor_kernels() {
        let square = [all.clone(), all.clone()];
        let mut lists =
            Lists::new(&gpu, search, square, capacity, Some(&entries), &context).unwrap();
        for size in DIMENSIONS {
            let mut scanner =
                TensorScanner::new(&lists, kernel, &spectrum, size, &context).unwrap();
            let pass =
                &scanner.arrange(&lists, &Block::Triangle(all.clone()), NO_MARKS).unwrap()[0];
            scanner.scan(&lists, pass, &pass.whole(), capacity).unwrap();
            let mut queued = lists.queued_pairs();
            queued.sort_unstable();
            for pair in &pairs {
                let passed = queued.binary_search(&pair.map(|position| position as u32)).is_ok();
                assert!(passed, "{kernel} with {size} bytes rejects {pair:?}");
            }
            lists.clear_queue().unwrap();
        }
    }
}

/// The first GPU with each of its tensor kernels. `every_run` reports those that are missing.
fn tensor_kernels() -> Vec<(Gpu, &'static str)> {
    let gpus = discover().unwrap();
    let pairs = gpus.iter().take(1).flat_map(|info| [(info, WGMMA), (info, MMA)]);
    let usable = pairs.filter(|(info, kernel)| kernel.runs_on(info.capability));
    usable.map(|(info, kernel)| (Gpu::open(info).unwrap(), kernel.name)).collect()
}

/// Unseeded lists let everything through at first, which overflows the smallest queue.
#[test]
fn a_full_queue_is_redone_and_a_flood_ends_the_scan() {
    let (series, context) = (walk(6000, 2), Context::new(&Run::new()).unwrap());
    for (gpu, kernel) in tensor_kernels() {
        let expected =
            profile(&series, None, &Options::new(40), &Run::new().device("cpu")).unwrap();
        with_search(&series, 40, Join::SelfJoin { exclusion: 10, sides: false }, |search| {
            let (all, spectrum) = (&search.matrix, Spectrum::of(search).unwrap());
            let scan = |mut budget: f64| {
                let square = [all.rows.clone(), all.columns.clone()];
                let mut lists =
                    Lists::new(&gpu, search, square, STEP_CELLS, None, &context).unwrap();
                let mut scanner =
                    TensorScanner::new(&lists, kernel, &spectrum, 64, &context).unwrap();
                let resume_state = &mut ResumeState::default();
                let checkpointing = Checkpointing {
                    resume_state,
                    checkpoints: None,
                    send_checkpoint: &|_, _, _| Ok(()),
                };
                let is_done = scanner
                    .search(&mut lists, all, &mut budget, checkpointing, &mut |_| Ok(()))
                    .unwrap();
                let mut entries = vec![Entry::EMPTY; search.lists()];
                lists.download(&mut entries).unwrap();
                is_done.then(|| search.finish(entries, &context).unwrap().nearest.neighbor)
            };
            assert_eq!(scan(f64::INFINITY).as_ref(), Some(&expected.neighbor));
            assert_eq!(scan(1000.0), None);
        });
    }
}

/// Checks that each run of `runs` gives what the CPU does, on series that are large enough for many
/// classes and cells. `runs` is given a tensor kernel, and the search to try its runs on.
fn check_large_searches(runs: impl Fn(&str, &dyn Fn(Run) -> String)) {
    let series = with(&with(&walk(70_000, 3), 30_000..33_000, 1.0), [50_000], 1e12);
    let (other, options) = (noisy_sine(50_000, 4), Options::new(100));
    for (_, kernel) in tensor_kernels() {
        for (against, options) in [
            (None, options.clone().sides(true)),
            (None, options.clone().k(3)),
            (Some(&series[..]), options.clone()),
            (Some(&other[..30_000]), options.clone().normalize(false).k(40)),
        ] {
            let own = if against.is_some() { &other } else { &series };
            let expected = profile(own, against, &options, &Run::new().device("cpu")).unwrap();
            runs(kernel, &|run| {
                let mut found = profile(own, against, &options, &run).unwrap();
                let ran = std::mem::replace(&mut found.kernel, expected.kernel.clone());
                assert!(found == expected, "{run:?}, {options:?}");
                ran
            });
        }
    }
}

/// Two workers take stripes of all sizes.
#[test]
fn sorted_tiles_and_stripes_lose_no_neighbour() {
    check_large_searches(|kernel, check| {
        for device in ["cuda:0", "cuda:0,0"] {
            let ran = check(Run::new().device(device).kernel(kernel));
            assert!(ran.contains(kernel), "{ran} ran");
        }
    });
}

/// Keeps every checkpoint.
struct MemoryStore(Mutex<Vec<PartialResult>>);

impl Store for MemoryStore {
    fn name(&self) -> String {
        "memory".into()
    }
    fn load(&self) -> Result<Option<PartialResult>> {
        Ok(self.0.lock().unwrap().last().cloned())
    }
    fn save(&self, partial: &PartialResult) -> Result<()> {
        self.0.lock().unwrap().push(partial.clone());
        Ok(())
    }
}

#[test]
fn a_scan_goes_on_from_its_resume_state_on_any_devices() {
    check_large_searches(|kernel, check| {
        let checkpoints = |mut run: Run, earlier: Option<&PartialResult>, interval| {
            let store = Arc::new(MemoryStore(Mutex::new(earlier.into_iter().cloned().collect())));
            Storage::of(&mut run).checkpoint = Some((store.clone(), interval));
            check(run);
            std::mem::take(&mut *store.0.lock().unwrap())
        };
        let on = |device| Run::new().device(device).kernel(kernel);
        let first = checkpoints(on("cuda:0"), None, Duration::ZERO);
        let inside: Vec<_> = first.iter().filter(|partial| partial.done.is_empty()).collect();
        assert!(!inside.is_empty(), "the job was cut into tasks");
        for quarter in 0..4 {
            let partial = inside[quarter * inside.len() / 4];
            let second = checkpoints(
                on(["cuda:0", "cuda:0,0,0"][quarter % 2]),
                Some(partial),
                Duration::ZERO,
            );
            checkpoints(on("cuda:0+cpu"), Some(&second[second.len() / 2]), Duration::MAX);
        }
        checkpoints(Run::new().device("cpu"), Some(inside[inside.len() / 2]), Duration::MAX);
    });
}
