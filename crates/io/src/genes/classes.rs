//! The names of classes, as people type them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use finecomb_core::{Observer, quote};
use unicode_normalization::UnicodeNormalization;

use crate::spelling::folded;

/// Makes one class of the `cells` that differ only in letter case or in how accents are encoded, and
/// warns of classes that look like slips for each other.
pub(super) fn unify_classes(source: &str, cells: &mut [String], observer: &dyn Observer) {
    for (rare, usual) in respell(cells) {
        observer.note(&format!("{source}: {} is read as {}", quote(&rare), quote(&usual)));
    }
    let mut by_letters = HashMap::new();
    for class in cells.iter().collect::<BTreeSet<_>>() {
        let letters = folded(&class.nfkc().collect::<String>());
        if let Some(other) =
            by_letters.insert(letters.trim_end_matches(['.', ',', ';']).to_owned(), class)
        {
            let [first, second] = [other, class].map(|it| quote(it));
            observer.warning(&format!("{source}: {first} and {second} are taken for two classes; if they are one, spell them alike"));
        }
    }
}

/// Gives cells that differ only in spelling their commonest spelling. Returns each replaced
/// spelling with its replacement.
fn respell(cells: &mut [String]) -> BTreeMap<String, String> {
    let mut counts = HashMap::new();
    cells.iter().for_each(|cell| *counts.entry(cell).or_insert(0) += 1);
    let mut usual = HashMap::new();
    for cell in &*cells {
        let best = usual.entry(folded(cell)).or_insert(cell);
        if counts[cell] > counts[best] {
            *best = cell;
        }
    }
    let respelled = counts.keys().map(|&cell| (cell.clone(), usual[&folded(cell)].clone()));
    let changes: BTreeMap<_, _> = respelled.filter(|(from, to)| from != to).collect();
    for cell in cells {
        changes.get(cell).into_iter().for_each(|usual| cell.clone_from(usual));
    }
    changes
}
