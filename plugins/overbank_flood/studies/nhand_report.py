"""The tables and figures of the NHAND study."""

from collections.abc import Mapping

import numpy as np

from overbank.api import Features, Raster, Table
from overbank_flood.pages import Section, maps
from overbank_flood.sampling import screening
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.studies import charts
from overbank_flood.studies.nhand_experiment import FACTORS
from overbank_flood.validation.holdout import Holdout
from overbank_flood.validation.processes.methods import Compared


def sections(
    rivals: Mapping[str, Raster],
    flow_change: Table,
    samples: Features,
    groups: Mapping[int, Compared],
    first_group: Mapping[str, Holdout],
) -> list[Section]:
    top = float(np.nanpercentile(samples["nhand"].to_numpy(float), 90))
    changes = flow_change.set_axis(
        ["Drop, m", "Cells changed", "Share, %", "Above the smallest drop, %"], axis=1
    )
    encoder = Encoder.learn(samples, [*FACTORS, "nhand"], {})
    blocks = screening.blocks_of(encoder, encoder.encode_table("dem", samples)[0])
    return [
        Section(
            "The map",
            [
                "Metres above the water that each place drains to. Low, dark land is most at risk. "
                "This comes from the terrain alone: it gives no depth and no return period. Blank "
                "land drains off the DEM before it meets any water.",
                maps.small_maps(rivals, cmap="YlGnBu_r", vmin=0, vmax=top),
                "How many flow directions change when the water is lowered:",
                changes,
            ],
        ),
        Section("The factors", [charts.correlations(screening.correlations(blocks).reset_index())]),
        Section(
            "Learning NHAND",
            [
                f"Six regressors learn NHAND from {len(samples):,} cells. The target comes "
                "from the DEM, so these scores say nothing about real floods. The honest scores "
                "are on blocks of land held out; the test scores are the paper's kind, on 30% of "
                "the cells at random. R² is negative for a model that does worse than the mean.",
                "Group 1, with elevation:",
                _scores(groups[1]),
                "Group 2, without elevation:",
                _scores(groups[2]),
                "Group 1's estimates on the test cells:",
                charts.estimates({name: each.tests for name, each in first_group.items()}, "m"),
                charts.stability(
                    {f"Group {group}": found.folds for group, found in groups.items()}
                ),
            ],
        ),
    ]


def _scores(comparison: Compared) -> Table:
    columns = {"learner": "Model", "r2": "Honest R²", "rmse": "Honest RMSE", "fold_sd": "SD of R²"}
    for suffix, part in (("own_samples", "Test"), ("in_training", "Training")):
        columns |= {
            f"{key}_{suffix}": f"{part} {name}"
            for key, name in (("r2", "R²"), ("mse", "MSE"), ("rmse", "RMSE"))
        }
    columns["training_seconds"] = "Seconds"
    return comparison.table[list(columns)].rename(columns=columns)
