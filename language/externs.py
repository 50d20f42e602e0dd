"""Declares the blocks, functions and global variables that a controller already has, and runs their stand-ins."""

from __future__ import annotations

import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar, cast, get_args, get_origin

import msgspec

from plcgen.arrays import Array, Grid
from plcgen.blocks import Block, Struct
from plcgen.datatypes import ArrayType, BlockType, DataType, Field, element_of
from plcgen.declarations import data_type, declared_type, evaluated, split_annotation
from plcgen.errors import PlcFault, PlcgenError
from plcgen.frozen import replace
from plcgen.scalars import Milliseconds, Role
from plcgen.stopping import restart_extern
from plcgen.storage import plain, store_for
from plcgen.values import allow_non_finite, non_finite_allowed

Files: TypeAlias = str | Path | Sequence[str | Path]
Source: TypeAlias = Files | Mapping[str, Files]


class BothWays(msgspec.Struct, frozen=True):
    """The metadata that `InOut` adds to an input."""


_T = TypeVar("_T")
InOut = Annotated[_T, Role("in"), BothWays()]


class Native(msgspec.Struct, frozen=True):
    """Says how the existing code declares a pin, member or variable, where Python's own declaration cannot.

    `name` is its name there, `type` the name of its type, and `first` the first index of each dimension.
    """

    name: str = ""
    type: str = ""
    first: int | tuple[int, ...] = 0


class Existing(msgspec.Struct, frozen=True):
    """What a model says of one piece of existing code.

    `files` pairs each file of its text with a target's name, or with "" if the file's suffix chooses the targets.
    """

    name: str
    cost_us: float | None = None
    files: tuple[tuple[str, Path], ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise TypeError(f"name is {self.name!r}, and must be the name that the controller knows, as text")
        if self.cost_us is not None and not (isinstance(self.cost_us, int | float) and 0 <= self.cost_us <= 1e9):
            raise TypeError(f"cost_us is {self.cost_us!r}, and must be the microseconds that one call takes at most")


def _files(source: Source, namespace: Mapping[str, Any]) -> tuple[tuple[str, Path], ...]:
    """A relative path counts from the file that has the declaration."""
    folder = Path(namespace.get("__file__", "")).resolve().parent
    by_target = source if isinstance(source, Mapping) else {"": source}
    listed = {target: [given] if isinstance(given, str | Path) else given for target, given in by_target.items()}
    return tuple((target, folder / file) for target, files in listed.items() for file in files)


class Extern(Block):
    """A function block that the controller already has. The build calls it, and does not define it.

    Under CPython its `scan` stands in for it. That is not compiled, so it can be any Python.
    """

    _existing: ClassVar[Existing]

    def __init_subclass__(cls, name: str | None = None, cost_us: float | None = None, source: Source = ()) -> None:
        super().__init_subclass__()
        if cls.__module__ != __name__:
            inherited = getattr(cls, "_existing", Existing(cls.__name__))
            cls._existing = Existing(
                inherited.name if name is None else name,
                inherited.cost_us if cost_us is None else cost_us,
                _files(source, cls._namespace) or inherited.files,
            )

    def __call__(self, /, **inputs: object) -> None:
        """Sets the named inputs and runs the stand-in. An array or structure that is given to an in-out is updated."""
        datatype = declared_type(type(self))
        for name, value in inputs.items():
            setattr(self, name, value)
        try:
            with non_finite_allowed():
                self.scan()
        except PlcFault as fault:  # a controller finds it after the call, so the line is the caller's
            raise PlcFault(f"{self._existing.name} gave {fault.cause}") from None
        _admit([plain(pin.type, getattr(self, pin.name)) for pin in datatype.fields if is_given_back(pin)])
        for pin in (each for each in datatype.fields if each.name in inputs and is_in_out(each)):
            if isinstance(inputs[pin.name], Array | Grid | Struct):
                store_for(pin.type)(inputs[pin.name], getattr(self, pin.name))


class ExternFunction(Extern):
    """An existing function with outputs or in-outs, which is used like a block. Its output `result` is its value."""


_Function = TypeVar("_Function", bound=Callable[..., Any])


def extern(
    *, name: str | None = None, cost_us: float | None = None, source: Source = ()
) -> Callable[[_Function], _Function]:
    """Declares an existing function of single values. Under CPython the body stands in for it."""

    def declare(function: _Function) -> _Function:
        signature, own_name = inspect.signature(function), function.__name__
        existing = Existing(own_name if name is None else name, cost_us, _files(source, function.__globals__))

        @functools.cache
        def store(parameter: str) -> Callable[[Any], Any]:
            annotation = evaluated(function.__annotations__[parameter], function.__globals__)
            return functools.partial(store_for(data_type(annotation)), None)

        @functools.wraps(function)
        def checked(*values: object, **named: object) -> object:
            bound = signature.bind(*values, **named)
            bound.apply_defaults()
            bound.arguments.update({parameter: store(parameter)(value) for parameter, value in bound.arguments.items()})
            with non_finite_allowed():
                try:
                    result = function(*bound.args, **bound.kwargs)
                except NotImplementedError:  # as in a stub
                    result = None
                if signature.return_annotation in (None, "None", signature.empty):
                    return None
                if result is None:
                    remedy = f"Give {own_name}() a body that stands in for it, or test only on the targets."
                    raise PlcgenError(f"{existing.name} has no result under CPython. {remedy}")
                result = store("return")(result)
            _admit(result)
            return result

        checked._existing = existing  # type: ignore[attr-defined]
        return cast(_Function, checked)

    return declare


class Global:
    """Binds an input or output of the program to a global variable: `In[Annotated[REAL, Global("Plant.pressure")]]`.

    A keyword gives its path on one target: `Global("Plant.pressure", s7="DB_Plant.pressure")`.
    """

    def __init__(self, path: str, *, source: Source = (), **by_target: str) -> None:
        self.existing = Existing(path, None, _files(source, sys._getframe(1).f_globals))
        self.by_target = by_target

    def path_on(self, target: str) -> str:
        return self.by_target.get(target, self.existing.name)


def _admit(value: object) -> None:
    """Lets the rest of the run compute with NaN and the infinities, once existing code has given one."""
    if isinstance(value, float) and not math.isfinite(value):
        allow_non_finite()
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _admit(part)


def existing_of(declared: object) -> Existing | None:
    """Gives what is declared of an extern block's type or an extern function, and None for anything else."""
    holder = declared.origin if isinstance(declared, BlockType) else declared if inspect.isfunction(declared) else None
    found = getattr(holder, "_existing", None)
    return found if isinstance(found, Existing) else None


def is_in_out(field: Field) -> bool:
    return BothWays() in split_annotation(field.annotation)[1]


def is_given_back(pin: Field) -> bool:
    """Whether the existing code writes this pin."""
    return pin.direction == "out" or is_in_out(pin)


def global_of(field: Field) -> Global | None:
    return next((extra for extra in split_annotation(field.annotation)[1] if isinstance(extra, Global)), None)


def native_of(annotation: object) -> Native:
    """Gives an annotation's `Native`, or an empty one. The existing code's type for a TIME is its own TIME."""
    extras = split_annotation(annotation)[1]
    native = next((extra for extra in extras if isinstance(extra, Native)), Native())
    return replace(native, type="TIME") if Milliseconds() in extras and not native.type else native


def element_annotation(annotation: object) -> object:
    """Gives the T of `Array[T]`."""
    base = split_annotation(annotation)[0]
    return get_args(base)[0] if get_origin(base) is Array else None


def holds_externs(datatype: DataType) -> bool:
    """Whether this is an extern block, or has one anywhere inside."""
    held = element_of(datatype)
    return isinstance(held, BlockType) and bool(existing_of(held) or any(holds_externs(f.type) for f in held.fields))


def externs_in(block: Block) -> Iterator[Extern]:
    """Yields the instances of extern blocks inside a running block, at any depth, in the order of declaration."""
    for field in (each for each in declared_type(type(block)).fields if holds_externs(each.type)):
        held = getattr(block, field.name)
        for inner in held.elements if isinstance(field.type, ArrayType) else [held]:
            yield from [inner] if isinstance(inner, Extern) else externs_in(inner)


def carry_externs(old: Block, fresh: Block) -> None:
    """Gives the extern blocks in `fresh` the state of those in `old`: a reset cannot reach into existing code."""
    for before, after in zip(externs_in(old), externs_in(fresh), strict=True):
        vars(after).update(vars(before))
        restart_extern(after)
