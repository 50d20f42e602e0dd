"""Writes a model's lock file when it has changed, and says how."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from plcgen.errors import counted
from plcgen.generator.checked import CheckedModel
from plcgen.generator.lock.entries import Entry, Lock, LockedCommand
from plcgen.generator.lock.file import LockError, lock_path, lock_text
from plcgen.generator.lock.records import storable
from plcgen.generator.lock.wire_types import wire_form
from plcgen.generator.replacing import replace_files


class LockUpdate(Struct, frozen=True, dict=True):
    """The file holds `before`, which is None if there is no file, and should hold `after`."""

    path: Path
    before: Lock | None
    after: Lock

    @classmethod
    def of(cls, checked: CheckedModel) -> LockUpdate:
        return cls(lock_path(checked.model.path), checked.stored_lock, storable(checked.lock))

    @cached_property
    def files(self) -> list[tuple[Path, bytes]]:
        """What to write. A file that only has other line ends, or comments of someone's own, is left alone."""
        text = lock_text(self.after)
        return [] if self.before and lock_text(self.before) == text else [(self.path, text)]

    @property
    def summary(self) -> str:
        if not self.before:
            tags, commands = counted(len(self.after.tags), "tag"), counted(len(self.after.commands), "command")
            return f"Wrote {self.path}: {tags}, {commands}. Keep it in version control."
        if not self.files:
            return f"{self.path} is up to date, at revision {self.after.revision}."
        changes = _changes(self.before, self.after, is_written=True)
        return "\n  ".join([f"Updated {self.path}, at revision {self.after.revision}:", *changes])

    @property
    def preview(self) -> str:
        """The summary of an update that has yet to be written."""
        changes = _changes(self.before, self.after) if self.before else ()
        return "\n  ".join([f"This will update {self.path}, to revision {self.after.revision}:", *changes])

    def write(self) -> None:
        replace_files(self.files)

    def require_none(self) -> None:
        if not self.before:
            raise LockError(f"{self.path}: is missing, and --frozen needs it. Run `plcgen lock`, and commit the file.")
        if self.files:
            lines = [
                f"{self.path}: is out of date, and --frozen does not update it:",
                *_changes(self.before, self.after),
            ]
            raise LockError("\n  ".join(lines) + "\nNothing was written. Run `plcgen lock`, and commit the file.")


def _changes(before: Lock, after: Lock, *, is_written: bool = False) -> Iterator[str]:
    """Says in a line each what an update has changed."""
    kinds: dict[str, Iterator[tuple[Entry | None, Entry]]] = {
        "tag": zip_longest(before.tags, after.tags),
        "command": zip_longest(before.commands, after.commands),
    }
    for kind, pairs in kinds.items():
        for old, new in pairs:
            if old is None:
                yield f"{kind} {new.name} is new, {_place(new)}"
            elif old.removed != new.removed:
                yield f"{kind} {new.name} is removed, {_place(new)}, which is not used again"
            elif old.name != new.name:
                yield f"{kind} {old.name} is now {new.name}, {_place(new)}"
            elif old != new:
                yield f"{kind} {new.name} has changed in a way that clients can follow"
    yield from (f"refusal {each.number} is new: {each.text!r}" for each in after.refusals[len(before.refusals) :])
    kept_before, kept_now = ([value for each in lock.records for value in each.values] for lock in (before, after))
    appended = {each.name for each in kept_now[len(kept_before) :]}
    moved = {now.name for was, now in zip(kept_before, kept_now, strict=False) if was.removed != now.removed} & appended
    for was, value in zip_longest(kept_before, kept_now):
        name = value.name.replace("{}", "")
        if was is None:
            yield f"retained value {name} {'has a new size or type' if value.name in moved else 'is new'}"
        elif value.removed is not None:
            if was.removed is None and value.name not in moved:
                yield f"retained value {name} is removed"
        elif (was.name, wire_form(was.type)) != (value.name, wire_form(value.type)):
            yield f"retained value {was.name.replace('{}', '')} is kept as {name}"
    if before.revisions[-1].layout_hash != after.revisions[-1].layout_hash:
        yield "A tag is gone, so clients with an earlier manifest will refuse this program."
        first = "restore the lock file, and " if is_written else ""
        yield f"If it was only renamed, {first}give the field its earlier name with Was."


def _place(entry: Entry) -> str:
    if isinstance(entry, LockedCommand):
        return f"with the number {entry.number}"
    return "at its Register" if entry.register else f"at base + {entry.address}"
