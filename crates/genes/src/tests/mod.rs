//! Compares every kernel with the reference. The classifiers, the file formats and the public data
//! are tested through the command and the Python package, in `tests/genes`.

mod shared;

use finecomb_core::Run;
use finecomb_gpu::testing::every_run;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::analyses::random::Random;
use crate::data::top_k::{ScoredRule, TopK};
use crate::reference::{self, Classes, Scored};
use crate::*;

const KINDS: [RuleKind; 2] = [RuleKind::Pairs, RuleKind::Triplets];

/// How a test's values are made.
#[derive(Clone, Copy, Debug)]
enum Values {
    /// No ties and nothing to prune.
    Noise,
    /// A tie here and there, so that only some pivots have one.
    RareTies,
    /// About one tie for every three pairs, which the CPU kernel allows for without coding them.
    FewTies,
    /// Three values, with infinities and both zeros.
    Coarse,
    /// Genes of different levels, some of which differ between the classes, and a third zeros.
    Counts,
    /// Genes of different levels as in `Counts`, but without ties.
    Levels,
    /// A few distinct rows, each repeated many times, which makes large equivalence classes.
    Repeated,
    /// Nearly all zeros, with a few values on either side.
    Thin,
    /// Two samples, one for each class and repeated, so that scores are at their largest.
    Separated,
}

const VALUES: [Values; 9] = {
    use Values::*;
    [Noise, RareTies, FewTies, Coarse, Counts, Levels, Repeated, Separated, Thin]
};

fn draw(values: Values, genes: usize, sizes: [usize; 2], seed: u64) -> Classes {
    let mut random = Random(seed);
    let means: Vec<_> = (0..genes).map(|_| [random.below(40), random.below(40)]).collect();
    let mut sample = |class: usize| -> Vec<f64> {
        let few = [0; 5].map(|_| random.below(4));
        let mut value = |gene: usize| {
            let level =
                means[gene][0] + class * usize::from(gene.is_multiple_of(7)) * means[gene][1] / 4;
            match values {
                Values::Noise => random.below(1 << 50) as f64,
                Values::RareTies => random.below(genes * (sizes[0] + sizes[1]) * 2) as f64,
                Values::FewTies => random.below(3 * (sizes[0] + sizes[1])) as f64,
                Values::Coarse => [f64::NEG_INFINITY, -0.0, 0.0, f64::INFINITY][random.below(4)],
                Values::Counts => (level + random.below(9)).saturating_sub(17) as f64,
                Values::Levels => level as f64 + random.below(1 << 50) as f64 / 1e14,
                Values::Repeated => few[means[gene][0] % 5] as f64,
                Values::Thin => [-1.0, 1.0, 2.0, 2.0].get(random.below(40)).copied().unwrap_or(0.0),
                Values::Separated => means[gene][class] as f64,
            }
        };
        (0..genes).map(&mut value).collect()
    };
    [0, 1].map(|class| (0..sizes[class]).map(|_| sample(class)).collect())
}

fn labelled(classes: &Classes) -> (Expression, Labels) {
    let names = |count: usize| (0..count).map(|index| index.to_string()).collect();
    let labels = [vec!["yes"; classes[0].len()], vec!["no"; classes[1].len()]].concat();
    let values = classes.concat().concat();
    let data = Expression::from_samples(&values, names(classes[0][0].len()), names(labels.len()));
    (data.unwrap(), Labels::new(&labels))
}

/// The same matrix, without its zeros.
fn sparse(data: &Expression) -> Expression {
    let genes = 0..data.gene_names().len();
    let entries = genes.flat_map(|gene| {
        data.nonzero(gene).into_iter().map(move |(sample, value)| (gene, sample, value))
    });
    Expression::from_entries(entries, data.gene_names().into(), data.sample_names().into()).unwrap()
}

/// The genes and the two scores of each row, and the number of ties.
type Outcome = (Vec<(Vec<usize>, f64, f64)>, u64);

fn search(kind: RuleKind, classes: &Classes, top: usize, run: &Run) -> Outcome {
    search_in(kind, &labelled(classes), &SearchOptions::new().top(top), run)
}

fn search_in(
    kind: RuleKind,
    (data, labels): &(Expression, Labels),
    options: &SearchOptions,
    run: &Run,
) -> Outcome {
    if kind == RuleKind::Pairs {
        let Ranking { rows, tied, .. } = pairs(data, labels, options, run).unwrap();
        return (
            rows.iter().map(|row| (row.genes.into(), row.score, row.rank_score)).collect(),
            tied,
        );
    }
    let Ranking { rows, tied, .. } = triplets(data, labels, options, run).unwrap();
    (rows.iter().map(|row| (row.genes.into(), row.score, row.pair_score_sum)).collect(), tied)
}

fn expected(all: &[Scored], classes: &Classes, top: usize) -> Outcome {
    let one = (6 * classes[0].len() * classes[1].len()) as f64;
    let best = &all[..top.min(all.len())];
    let rows = best
        .iter()
        .map(|row| (row.genes.clone(), row.score as f64 / one, row.secondary as f64 / one));
    let tied = all.iter().filter(|row| row.score == best[best.len() - 1].score).count();
    (rows.collect(), tied as u64)
}

/// Checks that each kernel and each way to run gives the reference's rows, bit for bit.
fn check(values: Values, genes: usize, sizes: [usize; 2], tops: &[usize], seed: u64) {
    let classes = draw(values, genes, sizes, seed);
    for (kind, all) in
        KINDS.into_iter().zip([reference::pairs(&classes), reference::triplets(&classes)])
    {
        let (dense, labels) = labelled(&classes);
        let (listed, sparse) =
            (Candidates::new().sets(vec![(0..genes).collect()]), (sparse(&dense), labels.clone()));
        for &top in tops {
            let (options, run, right) = (
                SearchOptions::new().top(top),
                Run::new().device("cpu"),
                expected(&all, &classes, top),
            );
            let case =
                format!("{kind:?}, {values:?}, {genes} genes, {sizes:?}, top {top}, seed {seed}");
            assert!(search_in(kind, &sparse, &options, &run) == right, "sparse, {case}");
            assert!(
                search_in(
                    kind,
                    &(dense.clone(), labels.clone()),
                    &options.candidates(listed.clone()),
                    &run
                ) == right,
                "listed, {case}"
            );
        }
        for run in every_run(KERNELS) {
            for &top in tops {
                assert!(
                    search(kind, &classes, top, &run) == expected(&all, &classes, top),
                    "{kind:?}, {values:?}, {genes} genes, {sizes:?}, top {top}, seed {seed}, {run:?}"
                );
            }
        }
    }
}

#[test]
fn gene_counts_around_each_batch_and_tile() {
    for (seed, genes) in (0..).zip([3, 4, 15, 16, 17, 18, 32, 33, 34, 64, 65, 66, 130]) {
        let values = VALUES[seed as usize % 6];
        check(values, genes, [5, 3], &[1, 40], seed);
    }
}

#[test]
fn class_sizes_around_each_code_word_run_and_chunk() {
    let sizes = [[1, 1], [31, 2], [32, 32], [42, 43], [64, 64], [33, 97], [128, 129], [252, 253]];
    for (seed, sizes) in (0..).zip(sizes) {
        for values in [Values::Noise, Values::Counts, Values::Separated] {
            check(values, 11, sizes, &[3, usize::MAX], seed);
        }
    }
}

#[test]
fn the_bounds_lose_nothing_on_any_kind_of_values() {
    for (seed, values) in (0..).zip(VALUES) {
        check(values, 70, [13, 10], &[1, 300], seed);
    }
}

#[test]
fn the_largest_classes_do_not_overflow() {
    for values in [Values::Coarse, Values::Separated] {
        check(values, 6, [10_000, 10_000], &[2, 20], 1);
    }
}

#[test]
fn classes_beyond_the_kernels_limit_give_the_reference() {
    for (values, sizes) in [(Values::Separated, [60_000, 50_000]), (Values::Thin, [10_001, 70])] {
        let (classes, options) = (draw(values, 5, sizes, 1), SearchOptions::new().top(4));
        let (dense, labels) = labelled(&classes);
        for (kind, all) in
            KINDS.into_iter().zip([reference::pairs(&classes), reference::triplets(&classes)])
        {
            for data in [sparse(&dense), dense.clone()] {
                assert_eq!(
                    search_in(kind, &(data, labels.clone()), &options, &Run::new()),
                    expected(&all, &classes, 4)
                );
            }
        }
    }
}

/// These inputs are too large for the reference. They are large enough for tiles to be skipped, for
/// a GPU's queue to overflow, and for launches of many pivots. The expected scores come from the
/// cube of all triplets, which skips nothing.
#[test]
fn many_tiles_give_the_best_of_all_exact_scores() {
    let cases = [
        (Values::Levels, [20, 17]),
        (Values::Counts, [30, 9]),
        (Values::FewTies, [14, 11]),
        (Values::Noise, [2, 2]),
        (Values::Noise, [37, 63]),
        (Values::RareTies, [33, 97]),
        (Values::RareTies, [128, 129]),
    ];
    for (seed, (values, sizes)) in (0..).zip(cases) {
        let (genes, top) = (260, 50);
        let classes = draw(values, genes, sizes, seed);
        let ((data, labels), mut cube) = (labelled(&classes), vec![0.0; genes * genes * genes]);
        score_cube(&data, &labels, &mut cube, &Run::new().device("cpu")).unwrap();
        cube.retain(|&score| score > 0.0);
        let last = *cube.select_nth_unstable_by(top - 1, |a, b| b.total_cmp(a)).1;
        let tied = cube.iter().filter(|&&score| score == last).count() as u64;
        let outcomes = every_run(KERNELS)
            .into_iter()
            .map(|run| search(RuleKind::Triplets, &classes, top, &run));
        let outcomes: Vec<_> = outcomes.collect();
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{values:?}");
        assert_eq!((outcomes[0].0[top - 1].1 as f32, outcomes[0].1), (last, tied), "{values:?}");
    }
}

#[test]
fn every_pattern_of_three_values_has_the_reference_score() {
    let pattern =
        |index: usize| vec![(index % 3) as f64, (index / 3 % 3) as f64, (index / 9) as f64];
    for index in 0..27 * 27 {
        let classes = [vec![pattern(index / 27)], vec![pattern(index % 27)]];
        let ((data, labels), mut cube) = (labelled(&classes), [0.0; 27]);
        score_cube(&data, &labels, &mut cube, &Run::new().threads(1)).unwrap();
        let mut expected = [0.0; 27];
        expected[2 * 3 + 1] = reference::triplet_score(&classes, 0, 1, 2) as f32 / 6.0;
        assert_eq!(cube, expected, "{classes:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_inputs_match_the_reference(
        values in prop::sample::select(&VALUES[..]),
        genes in 3..24usize,
        sizes in [1..33usize, 1..33usize],
        top in 1..400usize,
        seed: u64,
    ) {
        check(values, genes, sizes, &[top], seed);
    }
}

#[test]
fn a_shared_class_without_samples_has_no_performance() {
    let call = Call {
        class: Some(0),
        votes: vec![1],
        margins: vec![1.0],
        rules_used: 1,
        probabilities: Vec::new(),
    };
    let classes = vec!["not a".into(), "b".into()];
    let prediction = Prediction { classes, calls: vec![call; 2], firing_rates: Vec::new() };
    let labels = Labels::new(&["a", "a"]).select(&["a"]).unwrap();
    assert!(matches!(prediction.performance(&labels), Err(finecomb_core::Error::Data(_))));
}

/// A stored partial result may hold any counts.
#[test]
fn counts_of_rules_saturate_and_may_be_missing() {
    let mut best = TopK::new(1, ScoredRule::WORST);
    best.count(3, u64::MAX);
    best.count(3, 1);
    assert_eq!([3, 4].map(|score| best.count_at(score)), [u64::MAX, 0]);
}
