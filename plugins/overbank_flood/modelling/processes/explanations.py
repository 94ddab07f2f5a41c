"""The processes that explain a model. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import (
    Context,
    Explanation,
    Features,
    Field,
    Form,
    InputError,
    Page,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood import groups
from overbank_flood.modelling.inputs import (
    StoredModel,
)
from overbank_flood.sampling.inputs import (
    SEED,
    Seed,
)


class Explained(NamedTuple):
    importance: Annotated[
        Table,
        Field(
            description="Each factor's mean absolute effect, and its correlation with the model's "
            "output."
        ),
    ]
    values: Annotated[
        Explanation,
        Field(
            description="The SHAP value of each factor in each sample, with their base value and "
            "unit."
        ),
    ]
    plots: Annotated[
        Page | None,
        Field(
            description="A page of plots: importance, beeswarm, dependence, and the effects on "
            "one sample. Absent if draw is false."
        ),
    ]
    contributions: Annotated[
        Stack | None,
        Field(description="A map of each factor's SHAP value. Present only if factors were given."),
    ]
    leading: Annotated[
        Raster | None,
        Field(
            description="A map of which factor has the largest effect. Present only if factors "
            "were given."
        ),
    ]


@process(
    id="explain", version="1.1.0", title="Explain a model", group=groups.TESTING_MODELS, tiled=True
)
def explain(
    model: StoredModel,
    samples: Annotated[
        Table | Features | None,
        Field(
            title="Samples to explain",
            description="The samples to explain. By default, cells are drawn evenly from the "
            "factors.",
        ),
    ] = None,
    *,
    factors: Annotated[
        Stack | None,
        Field(
            title="Factor layers",
            description="The factor layers. If they are given, each factor's effect is mapped too.",
        ),
    ] = None,
    max_samples: Annotated[
        int | None,
        Field(
            ge=1,
            title="Most samples to explain",
            description="The largest number of samples to explain. The default is 1,000 for trees "
            "and linear models, and 200 for others.",
        ),
        Form(groups.DETAIL, default="1,000 or 200, to suit the model"),
    ] = None,
    max_cells: Annotated[
        int | None,
        Field(
            ge=1,
            title="Most cells to explain",
            description="The largest number of cells to explain; a larger map is explained on a "
            "coarser grid. The default is 500,000 for trees and linear models, and 10,000 for "
            "others.",
        ),
        Form(groups.DETAIL, default="500,000 or 10,000, to suit the model"),
    ] = None,
    dependence: Annotated[
        list[str] | None,
        Field(
            title="Factors to plot",
            description="The factors to draw a dependence plot for. By default they are the six "
            "most important.",
            examples=[["slope", "hand"]],
        ),
        Form(groups.DETAIL, default="The six most important"),
    ] = None,
    row: Annotated[
        int | None,
        Field(
            ge=0,
            title="Sample to plot by itself",
            description="The row of the sample to plot by itself, counted from 0. By default it "
            "is the one with the highest output.",
        ),
        Form(groups.DETAIL, default="The one with the highest output"),
    ] = None,
    draw: Annotated[
        bool,
        Field(
            title="Draw the plots and maps",
            description="Whether to draw the plots and the maps, which take most of the time.",
        ),
        Form(groups.DETAIL),
    ] = True,
    seed: Seed = SEED,
    context: Context,
) -> Explained:
    """Say how much each factor raised or lowered a model's output (SHAP).

    The base value and a row's values add up to its output, in the unit that is stated.
    """
    given = dict(locals())
    from overbank_flood.modelling import explanation
    from overbank_flood.modelling.fitting import FittedModel

    fitted = FittedModel.open(model, context)
    if unknown := set(dependence or ()) - set(fitted.metadata.factors):
        raise InputError("dependence", f"the model has no factor {', '.join(sorted(unknown))}")
    result, importance = explanation.of_samples(
        fitted, samples, factors, max_samples, row, seed, context
    )
    if not draw:
        return Explained(importance, result.for_shap(), None, None, None)
    from overbank_flood.modelling.explanation_report import explanation_report

    maps = None
    if factors is not None:
        maps = explanation.contribution_maps(fitted, factors, max_cells, seed, context)
    page = explanation_report(result, importance, maps, given, context)
    return Explained(importance, result.for_shap(), page, *(maps or (None, None)))
