"""Copies a frozen record with some fields changed, whether it is a dataclass or one of msgspec's structs."""

import dataclasses
from typing import TYPE_CHECKING

from msgspec import structs

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace  # mypy checks the names and types of the changes only for this one
else:

    def replace(old, /, **changes):
        return (structs.replace if hasattr(old, "__struct_fields__") else dataclasses.replace)(old, **changes)
