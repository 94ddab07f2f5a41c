"""Keeping codes whole and apart."""

from overbank.core.codes import LARGEST_IN_FLOAT32, as_float32, code_text, narrowed

__all__ = ["LARGEST_IN_FLOAT32", "as_float32", "code_text", "narrowed"]
