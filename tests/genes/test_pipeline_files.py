"""The files of quantifiers and of single-cell pipelines, as they come."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from finecomb import FinecombWarning, genes

UNASSIGNED = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]

# For each program: a sample's path, what stands above its genes, a gene's line, and what follows.
PROGRAMS = {
    "salmon": (
        "{}/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{}\t9\t8\t{}\t1\n",
        "",
    ),
    "kallisto": (
        "{}/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{}\t9\t8\t1\t{}\n",
        "",
    ),
    "RSEM": (
        "{}.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{}\tt1,t2\t9\t8\t1\t{}\t2\n",
        "",
    ),
    "STAR": (
        "{}_ReadsPerGene.out.tab",
        "".join(f"{it}\t70\t70\t70\n" for it in UNASSIGNED),
        "{}\t{}\t0\t1\n",
        "",
    ),
    "GDC": (
        "{}.rna_seq.augmented_star_gene_counts.tsv",
        "# gene-model: v36\ngene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\n"
        + "".join(f"{it}\t\t70\t70\t70\n" for it in UNASSIGNED),
        "{0}\t{0}\t{1}\t0\t1\n",
        "",
    ),
    "HTSeq": ("{}.counts.txt", "", "{}\t{}\n", "__no_feature\t70\n__ambiguous\t0\n"),
    "plain": ("{}.csv", "gene,count\n", "{},{}\n", ""),
}


@pytest.fixture
def counts(study):
    X, y = study
    return (4 * X).astype(int).clip(lower=60) - 60, y


def same(X, counts, **options):
    found = genes.pairs(X, counts[1], 99, **options).to_pandas()
    pd.testing.assert_frame_equal(found, genes.pairs(*counts, 99).to_pandas())


def write(folder, program, X):
    name, above, line, below = PROGRAMS[program]
    paths = [folder / name.format(sample) for sample in X.index]
    for path, (_, row) in zip(paths, X.iterrows(), strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(above + "".join(line.format(*it) for it in row.items()) + below)
    return paths


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_file_for_each_sample(command, counts, tmp_path, program):
    paths = write(tmp_path, program, counts[0])
    same(paths, counts)
    same(tmp_path, counts)
    counts[1].to_csv(tmp_path / "labels.csv")
    command("genes", "train", ".", "--labels", "labels.csv", "-o", "model.json")
    (row,) = command("genes", "predict", "model.json", paths[0]).rows
    assert row["sample"] == ("count" if program == "plain" else "s00")


@pytest.mark.parametrize(("program", "layer"), [("salmon", "numreads"), ("STAR", "reverse")])
def test_a_layer_is_another_column(counts, tmp_path, program, layer):
    paths = write(tmp_path, program, counts[0])
    assert genes.pairs(paths, counts[1], layer=layer).score.max() == 0
    with pytest.raises(ValueError, match=r"unstranded|TPM"):
        genes.pairs(paths, counts[1], layer="other")


def test_a_damaged_file_of_star_is_refused(tmp_path):
    (tmp_path / "s.tab").write_text("N_unmapped\t7\t7\tx\na\nb\nc\n")
    with pytest.raises(ValueError, match="do not all have the same columns"):
        genes.pairs(tmp_path / "s.tab", ["a"], separator=" ")


def test_a_table_keeps_no_unassigned_reads_and_matches_the_names_of_star(counts, tmp_path):
    X = (
        counts[0]
        .assign(__no_feature=np.arange(30))
        .rename("/x/{}_Aligned.sortedByCoord.out.bam".format)
    )
    X.T.to_csv(tmp_path / "all.csv")
    same(tmp_path / "all.csv", counts)
    with pytest.raises(ValueError, match="no layers"):
        same(tmp_path / "all.csv", counts, layer="raw")


def test_the_files_of_cohorts_are_read_for_their_shared_genes(counts, tmp_path):
    X, y = counts
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    X[:10].assign(extra=1).T.to_csv(paths[0])
    X[10:].T[::-1].to_csv(paths[1])
    with pytest.warns(FinecombWarning, match="the 12 that all have"):
        same(paths, counts)
        folds = genes.validate(paths, y, cohorts="file").fold
    assert sorted(np.bincount(folds)) == [10, 20]


@pytest.mark.parametrize(("start", "features"), [("", "features"), ("GSM1_", "genes")])
def test_a_folder_of_10x(counts, tmp_path, start, features):
    X, folder = counts[0], tmp_path / "outs" / "filtered_feature_bc_matrix"
    lines = [f"id{gene}\t{gene}" for gene in X]
    if features == "features":
        X, lines = (
            X.assign(CD3=5),
            [*(f"{it}\tGene Expression" for it in lines), "CD3\tCD3\tAntibody Capture"],
        )
    folder.mkdir(parents=True)
    with gzip.open(folder / f"{start}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(X.T))
    (folder / f"{start}{features}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    with pytest.raises(ValueError, match=f"no '{start}barcodes.tsv'"):
        same(folder, counts)
    (folder / f"{start}barcodes.tsv").write_text("\n".join(X.index))
    for path in (folder, folder / f"{start}matrix.mtx.gz", tmp_path):
        same(path, counts)
    assert genes.pairs(folder, counts[1], gene_column="id").names[0].tolist() == ["idg3", "idg8"]
    (folder / f"{start}barcodes.tsv").write_text("\n".join(X.index[1:]))
    with pytest.raises(ValueError, match=r"30 columns, for .* 29 barcodes"):
        same(folder, counts)


def store(group, X):
    matrix = sparse.csr_array(X)
    group.update({name: getattr(matrix, name) for name in ("data", "indices", "indptr")})
    return group


@pytest.mark.parametrize(
    "names", [("matrix", "features/id", "features/name"), ("hg19", "genes", "gene_names")]
)
def test_the_h5_of_10x(counts, tmp_path, names):
    X = counts[0]
    with h5py.File(tmp_path / "cells.h5", "w") as file:
        group = store(file.create_group(names[0]), X)
        group["barcodes"], group[names[2]] = (np.array(it, "S") for it in (X.index, X.columns))
        group[names[1]] = np.array("id" + X.columns, "S")
    same(tmp_path / "cells.h5", counts)


@pytest.mark.parametrize("release", ["0.6", "0.7", "now"])
def test_the_layers_of_h5ad(counts, tmp_path, release):
    (X, y), path = counts, tmp_path / "cells.h5ad"
    codes, categories = (y == "well").to_numpy(np.int8), np.array(["ill", "well"], "S")
    if release == "now":
        cells = pytest.importorskip("anndata").AnnData(
            X.astype(float), y.astype("category").to_frame()
        )
        cells.raw = cells.copy()
        cells.layers["counts"], cells.X = sparse.csc_matrix(X), 0 * cells.X
        cells.write_h5ad(path)
    else:
        with h5py.File(path, "w") as file:
            file["X"], file["layers/counts"] = np.zeros(X.shape), X.to_numpy()
            samples, names = (np.array(it, "S") for it in (X.index, X.columns))
            if release == "0.6":
                file["obs"], file["uns/state_categories"] = (
                    np.rec.fromarrays([samples, codes], names="index,state"),
                    categories,
                )
                file["var"] = file["raw.var"] = np.rec.fromarrays([names], names="index")
                store(file.create_group("raw.X"), X).attrs["h5sparse_format"] = "csr"
            else:
                for table, index in (("obs", samples), ("var", names), ("raw/var", names)):
                    file[f"{table}/_index"] = index
                    file[table].attrs["_index"] = "_index"
                file["obs/state"], file["obs/__categories/state"] = codes, categories
                store(file.create_group("raw/X"), X).attrs["encoding-type"] = "csr_matrix"
    for layer in ("raw", "counts"):
        found = genes.pairs(path, top=99, label="state", layer=layer).to_pandas()
        pd.testing.assert_frame_equal(found, genes.pairs(X, y, 99).to_pandas())
    with pytest.raises(ValueError, match="choose from 'X', 'counts', 'raw'"):
        genes.pairs(path, label="state", layer="other")
