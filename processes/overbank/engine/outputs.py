"""Holding a process to the outputs that it declared."""

from typing import Any

from overbank import formats
from overbank.api import PluginError, Process
from overbank.api.types import RASTER, STACK, DataType


def typed(process: Process[Any], outputs: Any) -> dict[str, tuple[DataType, Any]]:
    """Each output that is not None, with its data type and fit to be written."""
    found = {}
    for name, port in process.outputs.items():
        value = getattr(outputs, name)
        if value is None:
            continue
        data_type = port.data_type(value)
        if data_type is None:
            raise PluginError(f"{process.id} gave a {type(value).__name__} as its output {name}")
        try:
            found[name] = data_type, _writable(value, data_type)
        except formats.FormatError as error:
            raise PluginError(f"the output {name} of {process.id} is unusable: {error}") from None
    return found


def file_name(name: str, data_type: DataType) -> str:
    """A stack is a folder."""
    return name if data_type == STACK else name + data_type.suffix


def _writable(value: Any, data_type: DataType) -> Any:
    """A plugin may return any georeferenced raster; the writers take the two that `Grid` makes."""
    if data_type not in (RASTER, STACK):
        return value
    from overbank.formats.raster_values import is_placed

    if data_type == STACK:
        usual = all(layer.dtype == "float32" for layer in value.data_vars.values())
    else:
        usual = value.dtype == "float32" or (value.dtype == "uint8" and "_FillValue" in value.attrs)
    return value if usual and is_placed(value) else formats.tidy(value, data_type, lambda _: None)
