"""How a plugin's processes, inputs and factors are laid out for people."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Group:
    """A heading for related processes, inputs or factors. A lower `order` comes first."""

    title: str
    order: int = 500


OTHER_TOOLS = Group("Other tools", 1000)
OTHER_INPUTS = Group("Other settings", 1000)
OTHER_CHOICES = Group("Others", 1000)


@dataclass(frozen=True, eq=False)
class Form:
    """Says, in an input's `Annotated`, how forms show it. Its label is its `Field`'s title."""

    group: Group | None = None
    """The heading under which it is folded away, if it is optional and the form is long."""
    unit: str = field(default="", kw_only=True)
    default: str = field(default="", kw_only=True)
    """What a default of None stands for, in a few words, such as "Read from the file"."""
    choices: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """A plain title for each of a `Literal`'s values."""
    columns_of: str = field(default="", kw_only=True)
    """The input whose columns it names. The form offers them."""
    values_of: str = field(default="", kw_only=True)
    """The input whose columns' values it names."""
    rows_of: str = field(default="", kw_only=True)
    """The input whose rows it chooses, each choice being written as COLUMN=VALUE."""
    names_of: str = field(default="", kw_only=True)
    """The input of named files whose names it lists."""
