"""The version of the package, which builds also name."""

VERSION = "0.1.0"
