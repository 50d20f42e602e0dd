"""Knows the files that the simulator reads by their endings, which are listed in lower case."""

from pathlib import Path

PROJECT = ".plcproj"
TWINCAT_OBJECTS = (".tcpou", ".tcdut", ".tcgvl", ".tcio", ".tctleo", ".tctto")
SCL = (".scl", ".db", ".udt")
SOURCES = (".st", ".xml", *SCL, *TWINCAT_OBJECTS, PROJECT)


def holds_sources(path: Path) -> bool:
    """Tells whether this is a source file, or a folder with one. Another folder must not hide the game of its name."""
    files = path.rglob("*") if path.is_dir() else [path]
    return any(file.suffix.lower() in SOURCES for file in files)


_START_OF_FILE = 1 << 16


def sources_below(folder: Path) -> list[Path]:
    return sorted(filter(_is_source, folder.rglob("*")))


def _is_source(path: Path) -> bool:
    if path.suffix.lower() not in SOURCES or not path.is_file():
        return False
    if path.suffix.lower() != ".db":
        return True
    with path.open("rb") as stream:  # Windows and SQLite use this ending too
        return b"DATA_BLOCK" in stream.read(_START_OF_FILE).replace(b"\0", b"").upper()
