"""Gives the tags their addresses on one target, and gathers them into pages. The model's lock says where they go."""

from __future__ import annotations

from msgspec import Struct, field

from plcgen import protocol
from plcgen.datatypes import ArrayType, DataType, GridType, register_count
from plcgen.generator.checked import CheckedModel
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir.names import text_of
from plcgen.generator.lock.addresses import misplaced, span_of
from plcgen.generator.lock.entries import LockedTag
from plcgen.generator.options import Options
from plcgen.generator.targets.description import Target


class Tag(Struct, frozen=True):
    name: str
    type: DataType
    address: int
    count: int
    doc: str
    retained: bool

    @property
    def row_size(self) -> int:
        return self.count // (_rows(self.type) or 1)


class Page(Struct):
    """`pieces` holds each tag on the page, with the rows of it that are; None for all of a tag that has no rows.

    There can be gaps between them, which belong to removed tags, to retained values, or to nothing.
    """

    address: int
    count: int = 0
    pieces: list[tuple[Tag, range | None]] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.address + self.count


class RegisterMap(Struct, frozen=True):
    """`revision` is None without a lock file. A client of an earlier one sends one of `earlier_arguments` registers."""

    tags: list[Tag]
    pages: list[Page]
    argument_registers: int
    layout_hash: int
    revision: int | None
    earlier_arguments: tuple[int, ...]
    removed: list[tuple[LockedTag, int]]  # each with its address

    @property
    def size(self) -> int:
        return max(protocol.LARGE_TAGS, *(page.end for page in self.pages)) if self.pages else 0

    @property
    def published(self) -> list[int]:
        """The addresses that the controller writes in each scan."""
        large = (tag for tag in self.tags if tag.address >= protocol.LARGE_TAGS)
        return [
            *range(self.pages[0].count),
            *([] if self.revision is None else [protocol.REVISION]),
            *(address for tag in large for address in range(tag.address, tag.address + tag.count)),
        ]


def map_registers(checked: CheckedModel, target: Target, options: Options) -> RegisterMap:
    """Without Modbus, a map has no pages and takes no registers, but has the same layout hash."""
    lock, base = checked.lock, target.base if options.base is None else options.base
    impossible = _impossible(checked, target, base) if options.modbus and base in target.register_range else []
    spans = [(each, span_of(each, target, base)) for each in lock.tags if each not in impossible]
    addresses = {each.name: max(span.start, 0) for each, span in spans if each.removed is None}
    tags = {}
    for variable in checked.tags:
        name, count = text_of(variable.name), register_count(variable.type)
        tags[name] = Tag(name, variable.type, addresses[name], count, variable.doc, variable.retained)
    # Every revision is placed anew, removed tags included, so that the pages of each begin as those before it.
    pages = [Page(0, protocol.SMALL_TAGS)]
    for each, span in sorted(spans, key=lambda pair: (pair[0].added, pair[1].start)):
        _add_to_pages(tags[each.name] if each.removed is None else None, each.type, span, pages)
    latest = lock.revisions[-1]
    return RegisterMap(
        list(tags.values()),
        pages if options.modbus else [],
        latest.argument_registers,
        latest.layout_hash,
        lock.revision if checked.stored_lock else None,
        tuple(sorted({each.argument_registers for each in lock.revisions} - {latest.argument_registers})),
        [(each, span.start) for each, span in spans if each.removed is not None and options.modbus],
    )


def _impossible(checked: CheckedModel, target: Target, base: int) -> list[LockedTag]:
    """Refuses a `Register` that this target cannot have. It gives the removed tags that had such a one."""
    problems, found = Problems(checked.sources), list(misplaced(checked.lock, target, base))
    positions = {text_of(variable.name): variable.position for variable in checked.tags}
    for tag, cause in found:
        if tag.removed is None:
            register = base + span_of(tag, target, base).start
            remedy = (
                f"Choose another, also for this target alone: `Register(..., {target.name}=...)`. Or change --base."
            )
            if 40_001 <= register <= 49_999:
                remedy = f"Count from 0: a SCADA system's {register} is `Register({register - 40_001})`."
            problems.add(
                Refusal(Code.REGISTER, f"{tag.name}: register {register} {cause}", remedy), positions[tag.name]
            )
    problems.raise_if_any()
    return [tag for tag, _ in found]


def _add_to_pages(tag: Tag | None, datatype: DataType, span: range, pages: list[Page]) -> None:
    """A page ends between rows, so that one plain loop publishes it. A removed tag is None, and only takes room."""
    if span.start < protocol.PAGE_SIZE:
        pages[0].count = max(pages[0].count, span.stop)
        pages[0].pieces += [(tag, None)] if tag else []
        return
    rows = _rows(datatype) or 1
    row_size, done = len(span) // rows, 0
    while done < rows:
        first = span.start + done * row_size
        page = _page_for(range(first, first + row_size), pages)
        is_unlimited = len(pages) == protocol.MAX_PAGES or span.stop <= page.end
        room = rows if is_unlimited else (page.address + protocol.PAGE_SIZE - first) // row_size
        taken = min(max(room, 1), rows - done)
        end = max(page.end, first + taken * row_size)
        page.address = min(page.address, first)
        page.count = end - page.address
        page.pieces += [(tag, range(done, done + taken) if _rows(datatype) else None)] if tag else []
        done += taken


def _rows(datatype: DataType) -> int | None:
    array = datatype.storage if isinstance(datatype, GridType) else datatype
    return array.shape[0] if isinstance(array, ArrayType) else None


def _page_for(row: range, pages: list[Page]) -> Page:
    """Gives the nearest page below the row if that can reach it, or else a new one. The last resort has no limit."""
    below = max((page for page in pages[1:] if page.address <= row.start), key=lambda page: page.address, default=None)
    if below and row.stop <= max(below.end, below.address + protocol.PAGE_SIZE):
        return below
    if len(pages) < protocol.MAX_PAGES:
        pages.append(Page(row.start))
        return pages[-1]
    return below or min(pages[1:], key=lambda page: page.address)
