"""Replaces several files so that an error leaves all of them as they were.

Every new content, and a copy of what it replaces, is first written to a hidden draft beside its file. That is where a
full disk shows. Only then are the drafts renamed over the files, each in one step. If a rename fails, as it does on
Windows for a file that is open, the copies are renamed back in the reverse order.
"""

from __future__ import annotations

import errno
import glob
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from plcgen.errors import PlcgenError

_DRAFT_SUFFIX = ".plcgen-draft"
_REMEDIES = {
    errno.ENOSPC: "Free some space, or choose another folder.",
    errno.EDQUOT: "Free some space, or choose another folder.",
    errno.EROFS: "Choose a folder on another disk.",
    errno.EFBIG: "Raise the limit on the size of a file (ulimit -f), or choose another disk.",
    errno.EACCES: "Check that you may write it and its folder, and close any program that has it open.",
}


class _Swap(Struct, frozen=True):
    """`new` and `old` are drafts. None stands for a file that does not exist."""

    path: Path
    new: Path | None
    old: Path | None


def replace_files(changes: Sequence[tuple[Path, bytes | None]]) -> None:
    """Gives each file its content, in this order; None removes it. A file may be listed more than once."""
    paths = {path for path, _ in changes}
    new_folders = {folder for path in paths for folder in path.parents if not os.path.lexists(folder)}
    swaps: list[_Swap] = []
    begun: list[_Swap] = []
    try:
        latest: dict[Path, bytes | None] = {}
        for path, content in changes:
            path.parent.mkdir(parents=True, exist_ok=True)
            before = latest[path] if path in latest else _content_of(path)
            swaps.append(_Swap(path, _draft(path, content), _draft(path, before)))
            latest[path] = content
        for swap in swaps:
            path = swap.path  # for the message
            begun.append(swap)
            _put(swap.new, path)
    except BaseException as error:  # Ctrl-C is undone too
        is_undone = _undo(begun)
        if not isinstance(error, OSError):
            raise
        remedy = _REMEDIES.get(error.errno or 0, "Check the path, or choose another folder.")
        outcome = "Nothing was changed." if is_undone else "The old files could not all be put back, so try again."
        raise PlcgenError(f"{path}: cannot be written: {error.strerror}. {remedy} {outcome}") from None
    finally:
        _tidy(paths, new_folders)


def _content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _draft(path: Path, content: bytes | None) -> Path | None:
    if content is None:
        return None
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}")
    draft.write_bytes(content)
    return draft


def _put(draft: Path | None, path: Path) -> None:
    if draft:
        os.replace(draft, path)
    else:
        path.unlink(missing_ok=True)


def _undo(begun: list[_Swap]) -> bool:
    """Tells whether every file is as it was again. A failure ends it, in a state that the changes went through."""
    try:
        for swap in reversed(begun):
            has_happened = not (swap.new or swap.path).exists()  # a rename uses up its draft, and a removal its file
            if has_happened:
                _put(swap.old, swap.path)
    except OSError:
        return False
    return True


def _tidy(paths: Iterable[Path], new_folders: Iterable[Path]) -> None:
    """Removes these files' drafts, also those of a process that was killed, and the new folders that stayed empty."""
    for path in paths:
        with suppress(OSError):
            for draft in path.parent.glob(f".{glob.escape(path.name)}.*{_DRAFT_SUFFIX}"):
                draft.unlink()
    for folder in sorted(new_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
