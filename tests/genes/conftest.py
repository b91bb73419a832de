"""A small made-up study, in memory and in files."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study():
    """30 samples by 12 genes, and their classes. g3 and g8 trade places between the classes."""
    random = np.random.default_rng(1)
    y = pd.Series(
        ["ill", "well"] * 15, index=[f"s{sample:02}" for sample in range(30)], name="state"
    )
    X = pd.DataFrame(
        random.integers(0, 200, (30, 12)) / 4, y.index, [f"g{gene}" for gene in range(12)]
    )
    X["g8"] = X["g3"] + np.where(y == "ill", 2.25, -2.25)
    return X, y


@pytest.fixture
def files(study, tmp_path):
    """The arguments that read the study from matrix.csv and labels.csv."""
    X, y = study
    X.T.to_csv(tmp_path / "matrix.csv")
    y.rename_axis("sample").to_csv(tmp_path / "labels.csv")
    return "matrix.csv", "--labels", "labels.csv"
