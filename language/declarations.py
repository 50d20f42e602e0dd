"""Reads the annotations of a model's classes and commands into data types."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable, Sequence
from enum import KEEP, Enum, Flag, IntEnum, IntFlag
from types import UnionType
from typing import Annotated, Any, ClassVar, Final, TypeGuard, TypeVar, Union, get_args, get_origin

from annotated_types import Unit
from msgspec import Struct

import plcgen.datatypes as dt
from plcgen.arrays import Array, Grid
from plcgen.bits import BitString
from plcgen.errors import PlcgenError
from plcgen.faults import FAULTED, HOLD, OnFault, resets_fault
from plcgen.frozen import replace
from plcgen.limits import limited_integer, limited_real
from plcgen.protocol import MAX_SETTING_SIZE
from plcgen.scalars import At, Milliseconds, Role, Size, Text
from plcgen.special_methods import class_attribute, special_methods
from plcgen.storage import plain
from plcgen.values import accept, flatten, initial_value, nest

MAX_ELEMENTS = 1_000_000
MAX_VALUES = 4_000_000
MAX_FIELDS = 50_000
MAX_LEVELS = 50
MAX_UNIT_LENGTH = 32
PARAMETERS = "the parameters"  # its key among a block's attributes. No field can have that name
_TYPES_REMEDY = "Use BOOL, an integer, real or bit type, an Enum, text, a Struct, a Block, an Array or a Grid."


class DeclarationError(PlcgenError):
    """The field or parameter `name` of the class or function `owner` is declared wrongly."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.owner: Any = None
        self.name = ""

    def blame(self, owner: object, name: str) -> DeclarationError:
        """Records where the mistake is, unless a class further inside has been blamed already."""
        if self.owner is None:
            self.owner, self.name = owner, name
        return self

    def __str__(self) -> str:
        place = f"{self.owner.__name__}.{self.name}: " if self.owner else ""
        return f"{place}{self.cause}. {self.remedy}"


class LimitError(DeclarationError):
    """A declaration is past one of the limits on data."""


class ClassErrors(DeclarationError):
    """Holds every mistake in the fields of a class, and reads as the first. `usable` are the fields that have none."""

    def __init__(self, errors: Sequence[DeclarationError], usable: tuple[dt.Field, ...]) -> None:
        super().__init__(errors[0].cause, errors[0].remedy)
        self.blame(errors[0].owner, errors[0].name)
        self.errors = errors
        self.usable = usable


class Extent(Struct, frozen=True):
    """How much a class holds, with all that is inside it. In `fields`, an array counts as its one element does."""

    values: int = 0
    fields: int = 0
    levels: int = 1


class Declared:
    """Base of the classes whose annotations are fields."""

    _holds_logic: ClassVar[bool] = False
    _is_isolated: ClassVar[bool] = False
    _declared: ClassVar[dt.StructType | dt.BlockType | DeclarationError]
    _extent: ClassVar[Extent]
    _sequence_names: ClassVar[tuple[str, ...]] = ()


class DeclaresField:
    """Base of `@sequence`, which makes a field of a block's method."""

    def field(self, name: str, block: type) -> dt.Field:
        raise NotImplementedError


def declared_type(cls: type[Declared]) -> dt.StructType | dt.BlockType:
    """Gives the type of a structure or block. It is read once, and the type or the error is kept in the class."""
    if "_declared" not in vars(cls):
        # This stands while the class is being read, so a field that leads back to it finds it.
        cls._declared = DeclarationError(
            f"{cls.__name__} contains itself", "Keep its instances side by side in an Array."
        )
        try:
            cls._declared = (dt.BlockType if cls._holds_logic else dt.StructType)(cls.__name__, _fields(cls), cls)
        except DeclarationError as error:
            cls._declared = error
        except RecursionError:
            cls._declared = _too_deep()
    if isinstance(cls._declared, DeclarationError):
        raise cls._declared.with_traceback(None)
    return cls._declared


def evaluated(annotation: object, namespace: dict[str, Any], local: dict[str, Any] | None = None) -> object:
    """Gives an annotation as an object, also where `from __future__ import annotations` has left it as text."""
    try:
        return eval(annotation, namespace, local) if isinstance(annotation, str) else annotation
    except Exception as error:
        raise DeclarationError(f"the annotation cannot be read: {error}", "Import or define the type.") from None


def split_annotation(annotation: object) -> tuple[Any, list[object]]:
    """Splits `Annotated[T, x, y]` into T and its metadata. Any other annotation has no metadata."""
    base, *extras = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    return base, extras


def _fields(cls: type[Declared]) -> tuple[dt.Field, ...]:
    fields: dict[str, dt.Field] = {}
    owners: dict[str, type] = {}
    errors: list[DeclarationError] = []
    for owner in reversed(cls.__mro__):
        if owner.__module__ in (__name__, "plcgen.blocks"):
            continue
        for name, written in inspect.get_annotations(owner).items():
            try:
                if "__dataclass_fields__" in vars(owner):
                    raise DeclarationError(f"{owner.__name__} is a dataclass", "Remove @dataclass: it acts as one.")
                annotation = evaluated(written, _namespace(owner, cls), _constants(owner))
                if annotation is not Final and get_origin(annotation) not in (Final, ClassVar):
                    fields[name] = _field(name, annotation, class_attribute(cls.__mro__, name), cls._holds_logic)
                    owners[name] = owner
            except DeclarationError as error:
                errors += error.errors if isinstance(error, ClassErrors) else [error.blame(owner, name)]
    for name, owner in _sequences(cls).items():
        try:
            if name in fields or not cls._holds_logic or hasattr(cls, "_existing"):
                remedy = "Define it in a Block or Program, under a name that no field has."
                raise DeclarationError("there can be no sequence here", remedy)
            fields[name], owners[name] = vars(owner)[name].field(name, cls), owner
        except DeclarationError as error:
            errors.append(error.blame(owner, name))
    cls._sequence_names = tuple(_sequences(cls))
    if cls._is_isolated:
        for name in (each for each in (FAULTED, "clear_fault") if each in fields or _defines(cls, each)):
            errors.append(DeclarationError("isolate=True gives the block this name", "Rename it.").blame(cls, name))
        fields[FAULTED], owners[FAULTED] = dt.Field(FAULTED, dt.BoolType(), "out"), cls
    cls._extent = Extent()
    for count, field in enumerate(fields.values()):
        try:
            cls._extent = _extended(cls._extent, field.type)
        except LimitError as error:
            errors.append(error.blame(owners[field.name], field.name))
            raise ClassErrors(list(dict.fromkeys(errors)), tuple(fields.values())[:count]) from None
    if errors:
        raise ClassErrors(list(dict.fromkeys(errors)), tuple(fields.values()))
    return tuple(fields.values())


def _sequences(cls: type) -> dict[str, type]:
    """Gives the class that defines each sequence, in the order of declaration, base classes first."""
    owners = {name: owner for owner in reversed(cls.__mro__) for name in vars(owner)}
    return {name: owner for name, owner in owners.items() if isinstance(vars(owner)[name], DeclaresField)}


def _defines(cls: type, name: str) -> bool:
    """Whether the model's own code gives the class this attribute."""
    found = class_attribute(cls.__mro__, name)
    return found is not None and getattr(found, "__module__", "") != "plcgen.stopping"


def _namespace(owner: type, cls: type) -> dict[str, Any]:
    """Gives the globals in which a class was defined. A mixin keeps none, and its module may have been unloaded."""
    module = sys.modules.get(owner.__module__)
    return getattr(owner, "_namespace", None) or (vars(module) if module else getattr(cls, "_namespace", {}))


def _extended(extent: Extent, datatype: dt.DataType) -> Extent:
    """Adds one field to a class's extent. Raises LimitError if that takes it past a limit."""
    stored = datatype.storage if isinstance(datatype, dt.GridType) else datatype
    held, count = dt.element_of(stored), stored.count if isinstance(stored, dt.ArrayType) else 1
    inner = Extent(held.words if isinstance(held, dt.TextType) else 1, 0, 0)
    if isinstance(held, dt.StructType | dt.BlockType):
        inner = vars(held.origin)["_extent"]
    values, fields = extent.values + count * max(inner.values, 1), extent.fields + 1 + inner.fields
    if values > MAX_VALUES:
        raise LimitError(f"the class would hold {values:,} values, and the limit is {MAX_VALUES:,}", "Make it smaller.")
    if fields > MAX_FIELDS:
        cause = f"the class would hold {fields:,} fields, with those inside its fields, and the limit is {MAX_FIELDS:,}"
        raise LimitError(cause, "Keep instances of one type in an Array.")
    if inner.levels >= MAX_LEVELS:
        raise _too_deep()
    return Extent(values, fields, max(extent.levels, inner.levels + 1))


def _too_deep() -> LimitError:
    return LimitError(f"blocks and structures are nested more than {MAX_LEVELS} deep", "Use fewer levels.")


def _constants(owner: type) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name.isupper() and isinstance(value, int)}


def _field(name: str, annotation: object, default: object, in_block: bool) -> dt.Field:
    _, extras = split_annotation(annotation)
    roles = {extra.name for extra in extras if isinstance(extra, Role)}
    if roles and not in_block:
        remedy = "Put In, Out, Retain or Setting on the whole structure."
        raise DeclarationError("a field of a structure has no role", remedy)
    if "setting" in roles and roles & {"in", "out"}:
        raise DeclarationError("a setting cannot also be an input or an output", "Remove In or Out: it is published.")
    if "in" in roles and len(roles) > 1:
        raise DeclarationError("an input cannot also be an output or retained", "Copy it into a second field.")
    if callable(default) and not isinstance(default, Declared):
        raise DeclarationError("a method has the same name", "Rename one of the two.")
    if hasattr(type(default), "__get__"):
        remedy = "Give the field a plain value, and compute in a method or property of another name."
        raise DeclarationError("a descriptor or property stands in for the field", remedy)
    if isinstance(default, At):
        role, area = ("Out", "Q") if "out" in roles else ("In", "I")
        raise DeclarationError("an address belongs in the type", f'Write `{role}[Annotated[BOOL, At("%{area}X0.0")]]`.')
    datatype = data_type(annotation, default)
    if "setting" in roles:
        _check_setting(datatype)
    if isinstance(dt.element_of(datatype), dt.BlockType) and (roles - {"out"} or not in_block):
        remedy = "Put In and Retain on the block's own fields."
        raise DeclarationError("a block can only be a plain field or an output of another block", remedy)
    if isinstance(held := dt.element_of(datatype), dt.BlockType) and roles:
        _check_published(held, extras)
    direction: dt.Direction = "in" if "in" in roles else "out" if "out" in roles else "private"
    addresses = next((extra.addresses for extra in extras if isinstance(extra, At)), ())
    retained, initial = bool(roles & {"retain", "setting"}), _initial(datatype, default)
    field = dt.Field(name, datatype, direction, retained, initial, addresses, annotation, is_setting="setting" in roles)
    if resets_fault(field) and (direction, datatype) != ("in", dt.BoolType()):
        raise DeclarationError("only a BOOL input can reset a fault", "Write `In[Annotated[BOOL, ResetsFault()]]`.")
    given = next((extra for extra in extras if isinstance(extra, OnFault)), None)
    return replace(field, on_fault=_fault_value(field, given.value)) if given else field


def _fault_value(field: dt.Field, given: object) -> object:
    held = dt.element_of(field.type)
    if field.direction != "out" or isinstance(held, dt.BlockType):
        raise DeclarationError("only an output has a value in a fault", "Put OnFault on an Out field that is no block.")
    if field.retained:
        raise DeclarationError("a retained output keeps its value in a fault", "Remove OnFault, or Retain.")
    if given is HOLD:
        return HOLD
    if given is None or isinstance(held, dt.StructType | dt.GridType):
        raise DeclarationError("OnFault cannot give this value", "Give HOLD, or a number, BOOL, member or text.")
    return _initial(field.type, given, "value in a fault")


def _check_published(block: dt.BlockType, extras: list[object]) -> None:
    if not any(field.direction == "out" for field in block.fields):
        raise DeclarationError(f"{block.name} has no outputs to publish", "Remove Out. Settings are published anyway.")
    if any(isinstance(extra, At) for extra in extras):
        raise DeclarationError("a block has no address", "Copy its output into an output of the program that has one.")


def _check_setting(datatype: dt.DataType) -> None:
    if isinstance(dt.element_of(datatype), dt.BlockType):
        raise DeclarationError("a block cannot be a setting", "Put Setting on the block's own fields.")
    if _holds_grid(datatype):
        raise DeclarationError("a setting cannot hold a grid", "Use an Array, whose elements a client can address.")
    if (size := dt.register_count(datatype)) > MAX_SETTING_SIZE:
        cause = f"the setting takes {size} registers, and one request can write {MAX_SETTING_SIZE}"
        raise DeclarationError(cause, "Split it, or use an Array of blocks that each have a setting.")


def _holds_grid(datatype: dt.DataType) -> bool:
    held = dt.element_of(datatype)
    members = held.fields if isinstance(held, dt.StructType) else ()
    return isinstance(held, dt.GridType) or any(_holds_grid(member.type) for member in members)


def _initial(datatype: dt.DataType, default: object, what: str = "initial value") -> object:
    given = default.initial if isinstance(default, Array) else default
    if given is None or isinstance(given, Grid):
        return None
    if isinstance(datatype, dt.StructType | dt.BlockType) and type(given) is datatype.origin:
        return _own_values(datatype, given)
    if isinstance(dt.element_of(datatype), dt.StructType | dt.BlockType | dt.GridType):
        remedy = "Remove the value. Assign the elements of an array under `if first_scan():`, or give them in the call."
        if isinstance(datatype, dt.StructType | dt.BlockType):
            remedy = f"Write `{datatype.name}(name=value)`, or remove the value."
        raise DeclarationError("a block, structure or grid cannot take this initial value", remedy)
    if isinstance(datatype, dt.ArrayType) and (isinstance(given, str) or not isinstance(given, Sequence)):
        given = nest([given] * datatype.count, datatype.shape)
    try:
        return accept(datatype, given)
    except ValueError as error:
        raise DeclarationError(f"the {what} is wrong: {error}", "Change the value or the type.") from None


def _own_values(datatype: dt.StructType | dt.BlockType, given: object) -> dict[str, object] | None:
    """Gives the initial value of a structure, or the parameters of a block: those of its inputs that are named."""
    named = vars(given).get(PARAMETERS, ()) if isinstance(datatype, dt.BlockType) else vars(given)
    fields = [field for field in datatype.fields if field.name in named]
    values = {field.name: plain(field.type, getattr(given, field.name)) for field in fields}
    for field in fields:
        if isinstance(datatype, dt.BlockType):
            if hasattr(given, "_existing") or type(given).__module__ == "plcgen.standard":
                remedy = f"Declare it without a value, and give {field.name} in the call."
                raise DeclarationError(f"{datatype.name} takes no parameters", remedy)
            if field.direction != "in":
                remedy = f"Declare it in {datatype.name} as `{field.name}: In[...]`."
                raise DeclarationError(f"'{field.name}' is no input, so it cannot be a parameter", remedy)
        _check_declarable(field, values[field.name])
    return values or None


def _check_declarable(field: dt.Field, value: Any) -> None:
    held = dt.element_of(field.type)
    if isinstance(field.type, dt.StructType):
        for member in field.type.fields:
            _check_declarable(member, value[member.name])
    elif not is_declarable(field.type) and value != initial_value(field):
        cause = f"not every target can give '{field.name}' an initial value here"
        raise DeclarationError(cause, "Assign it under `if first_scan():`.")
    elif isinstance(held, dt.RealType):
        sizes = map(abs, flatten(value, getattr(field.type, "shape", ())))
        if not all(size == 0 or 2.0**-126 <= size <= dt.LARGEST_REAL[32] for size in sizes):
            cause = f"not every target can declare a value for '{field.name}' outside the range of a REAL"
            raise DeclarationError(cause, "Assign it under `if first_scan():`.")


def is_declarable(datatype: dt.DataType) -> bool:
    """Whether a declaration can give it a value on every target. For a grid, or an array of no scalars, none can."""
    is_deep_array = isinstance(datatype, dt.ArrayType) and isinstance(datatype.element, dt.StructType | dt.TextType)
    return not is_deep_array and not isinstance(datatype, dt.GridType)


def data_type(annotation: object, default: object = None) -> dt.DataType:
    """Gives the type that an annotation names. `default` is the field's value, which gives the size of an array."""
    base, extras = split_annotation(annotation)
    container = get_origin(base) or base
    if container is Array:
        size = next((extra for extra in extras if isinstance(extra, Size)), None)
        return _array(get_args(base), Array(size.length) if size and default is None else default)
    if container is Grid:
        return _grid(get_args(base), default)
    if isinstance(default, Array | Grid):
        raise DeclarationError("the value is an array, and the type is not", "Write `Array[INT] = Array(4)`.")
    if base is bool:
        return dt.BoolType()
    if base is not int and any(isinstance(extra, range) for extra in extras):
        remedy = "For a real, write `Annotated[REAL, Interval(ge=0.5, le=4.0)]`. Else remove the range."
        raise DeclarationError("only an integer can have a range", remedy)
    if base is int or base is float:
        return _number(base, extras)
    if base is str:
        return _text(extras)
    if isinstance(base, type) and issubclass(base, BitString):
        return base.datatype
    if is_enumeration(base):
        return enum_type(base)
    if isinstance(base, type) and issubclass(base, IntFlag):
        return flags_type(base)
    if isinstance(base, type) and issubclass(base, Declared):
        return declared_type(base)
    if isinstance(base, TypeVar) and extras:
        raise DeclarationError("the type is missing", "Give it in brackets, as in `Out[BOOL]` or `Setting[REAL]`.")
    raise DeclarationError(f"{getattr(container, '__name__', base)} is not a PLC type", _remedy_for(container))


def _remedy_for(base: object) -> str:
    if base in (list, tuple, set, dict):
        return "Use an array of fixed size: `values: Array[INT] = Array(10)`."
    if hasattr(base, "__dataclass_fields__"):
        return "Derive the class from plcgen.Struct, and remove @dataclass."
    if base in (Union, UnionType):
        return "A field has one type. For a value that may be missing, keep a BOOL beside it."
    if hasattr(base, "__members__"):
        return "Derive the enumeration from enum.Enum, enum.IntEnum or enum.IntFlag alone."
    return _TYPES_REMEDY


def is_enumeration(cls: object) -> TypeGuard[type[Enum]]:
    """Whether it is an IntEnum, or an Enum whose members are of no other type."""
    if not (isinstance(cls, type) and issubclass(cls, Enum)):
        return False
    return issubclass(cls, IntEnum) or not issubclass(cls, Flag | int | float | str | bytes | tuple)


def flags_type(cls: type[IntFlag]) -> dt.IntType:
    """Gives the integer that holds any combination of the flags."""
    values = [int(member) for member in cls.__members__.values()]
    if not values or not 0 < max(values) <= dt.INTEGERS["DINT"].high or min(values) < 0:
        raise DeclarationError(f"{cls.__name__} must have 1 to 31 flags", "Number them with auto(), or use a DWORD.")
    if special_methods(cls) or getattr(cls, "_boundary_", KEEP) is not KEEP:
        raise DeclarationError(f"{cls.__name__} has special methods or a boundary", "Make it a plain IntFlag.")
    high = (1 << max(values).bit_length()) - 1
    return replace(dt.INTEGERS["INT" if high <= dt.INTEGERS["INT"].high else "DINT"].within(0, high), flags=cls)


def enum_type(cls: type[Enum]) -> dt.EnumType:
    is_numbered = issubclass(cls, IntEnum)
    if not is_numbered and any(type(member._value_) is not int for member in cls.__members__.values()):
        raise DeclarationError(f"the values of {cls.__name__} are not whole numbers", "Write `IDLE = auto()`.")
    members = tuple(
        (name, int(each) if isinstance(each, int) else each._value_) for name, each in cls.__members__.items()
    )
    if not members or not all(-32768 <= value <= 32767 for _, value in members):
        raise DeclarationError(f"the members of {cls.__name__} must be INT values", "Number them in -32768..32767.")
    # Every store of a member runs these under CPython.
    hooks = special_methods(cls) & {"__eq__", "__int__", "__getattribute__"}
    for name in sorted(hooks | (special_methods(type(cls)) & {"__call__"})):
        remedy = "Remove it. Write its logic as a typed function, and call that."
        raise DeclarationError(f"{cls.__name__} or its metaclass defines {name}, which a controller cannot run", remedy)
    if any(cls[name].value != number or cls[name]._value_ != number for name, number in members):
        raise DeclarationError(f"the `value` of a {cls.__name__} is not its number", "Give each member a plain number.")
    return dt.EnumType(cls.__name__, members, cls)


def _number(base: type, extras: list[object]) -> dt.IntType | dt.RealType:
    unit = next((extra.unit for extra in extras if isinstance(extra, Unit)), "")
    if not (isinstance(unit, str) and unit.isprintable() and len(unit) <= MAX_UNIT_LENGTH):
        raise DeclarationError(f"a unit is one line of at most {MAX_UNIT_LENGTH} characters", 'Write `Unit("m/s")`.')
    real = next((extra for extra in extras if isinstance(extra, dt.RealType)), dt.REALS["LREAL"])
    try:
        datatype = limited_integer(_integer(extras), extras) if base is int else limited_real(real, extras)
    except ValueError as error:
        raise DeclarationError(str(error), "Change the limits or the type.") from None
    if isinstance(datatype, dt.IntType) and datatype.name == "DINT":
        datatype = replace(datatype, is_time=any(isinstance(extra, Milliseconds) for extra in extras))
    return replace(datatype, unit=unit)


def _integer(extras: list[object]) -> dt.IntType:
    datatype = next((extra for extra in extras if isinstance(extra, dt.IntType)), dt.INTEGERS["DINT"])
    for declared in (extra for extra in extras if isinstance(extra, range)):
        if declared.step != 1 or not declared or declared.start < datatype.low or declared.stop - 1 > datatype.high:
            remedy = f"Give a range with step 1 within {datatype.low}..{datatype.high}."
            raise DeclarationError(f"{declared} is not a range of {datatype.name}", remedy)
        datatype = datatype.within(declared.start, declared.stop - 1)
    return datatype


def _text(extras: list[object]) -> dt.TextType:
    size = next((extra.size for extra in extras if isinstance(extra, Text)), None)
    if not isinstance(size, int) or not 1 <= size <= 254:
        raise DeclarationError("text needs a size of 1 to 254 bytes", "Write `Annotated[str, Text(32)]`.")
    return dt.TextType(size)


def _shape(default: Array[Any] | Grid[Any, Any]) -> tuple[int, ...]:
    for length in default.shape:
        if not isinstance(length, int) or not 1 <= length <= 32767:
            raise DeclarationError(f"{length!r} is not a length", "Give a whole number from 1 to 32767.")
    if not 1 <= len(default.shape) <= 3 or math.prod(default.shape) > MAX_ELEMENTS:
        remedy = "Make it smaller."
        raise DeclarationError(f"an array has 1 to 3 dimensions and at most {MAX_ELEMENTS:,} elements", remedy)
    return tuple(map(int, default.shape))


def _array(arguments: tuple[Any, ...], default: object) -> dt.ArrayType:
    if isinstance(default, list | tuple):
        initial = "" if any(isinstance(each, Declared) for each in default) else ", initial=[...]"
        raise DeclarationError("an array needs a size", f"Write `Array({len(default)}{initial})`.")
    if not arguments or not isinstance(default, Array):
        remedy = "Write a field as `Array[INT] = Array(4)`, a command's parameter as `Annotated[Array[INT], Size(4)]`."
        raise DeclarationError("an array needs an element type and a size", remedy)
    if any(isinstance(extra, Role | At) for extra in split_annotation(arguments[0])[1]):
        cause = "In, Out, Retain, Setting and At belong to the whole array"
        raise DeclarationError(cause, "Write `In[Array[BOOL]]` or `Setting[Array[REAL]]`.")
    if get_origin(arguments[0]) in (Array, Grid):
        raise DeclarationError("an array cannot hold arrays", "Give it two dimensions: `Array(rows, columns)`.")
    return dt.ArrayType(data_type(arguments[0]), _shape(default))


def _grid(arguments: tuple[Any, ...], default: object) -> dt.GridType:
    remedy = "Write `Grid[BOOL, WORD] = Grid(rows, columns)`; a cell is BOOL or an integer with at most 16 values."
    if len(arguments) != 2 or not isinstance(default, Grid):
        raise DeclarationError("a grid needs a cell type, a word type and a size", remedy)
    cell, word = map(data_type, arguments)
    if isinstance(cell, dt.EnumType):
        raise DeclarationError("a cell of a grid is no enumeration", "Use an Array of them, or an INT with a range.")
    if not isinstance(cell, dt.BoolType | dt.IntType) or (isinstance(cell, dt.IntType) and cell.high - cell.low > 15):
        raise DeclarationError("a cell of a grid has at most 4 bits", remedy)
    if not isinstance(word, dt.BitsType) or word.bits not in (16, 32):
        raise DeclarationError("the words of a grid are WORD or DWORD", remedy)
    rows, columns = _shape(default)
    return dt.GridType(cell, word, rows, columns)


def command_parameters(method: Callable[..., object]) -> tuple[dt.Field, ...]:
    """Reads the parameters of a command, without `self`."""
    parameters = []
    for parameter in list(inspect.signature(method).parameters.values())[1:]:
        try:
            is_plain = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not is_plain or parameter.default is not parameter.empty or parameter.annotation is parameter.empty:
                remedy = f"Write `{parameter.name}: INT`."
                raise DeclarationError("a command's parameter has a name and a type, and no default", remedy)
            annotation = evaluated(parameter.annotation, method.__globals__)
            datatype = data_type(annotation)
            if not _is_command_argument(datatype):
                raise DeclarationError(
                    "a command takes numbers, bit strings, BOOL, members, text, arrays of words, and such structures",
                    "Pass the parts one by one. An array's elements are INT, DINT, WORD or DWORD, without a range.",
                )
        except DeclarationError as error:
            raise error.blame(method, parameter.name) from None
        parameters.append(dt.Field(parameter.name, datatype, "in", annotation=annotation))
    return tuple(parameters)


def _is_command_argument(datatype: dt.DataType) -> bool:
    if isinstance(datatype, dt.ArrayType):
        element = datatype.element
        unranged = isinstance(element, dt.BitsType) or (isinstance(element, dt.IntType) and not element.ranged)
        return unranged and getattr(element, "bits", 0) >= 16
    if isinstance(datatype, dt.StructType):
        return all(_is_command_argument(member.type) for member in datatype.fields)
    return not isinstance(datatype, dt.BlockType | dt.GridType)
