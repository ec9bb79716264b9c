"""One reader or writer a format."""

from pcstudio.formats.folders import Found, find_files
from pcstudio.formats.kinds import EXTENSIONS
from pcstudio.formats.reading import read
from pcstudio.formats.references import companions

__all__ = ["EXTENSIONS", "Found", "companions", "find_files", "read"]
