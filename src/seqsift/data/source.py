"""Where input comes from: a file, standard input or an open file, gzipped or not."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeAlias

from seqsift.data.fences import stray_fence, unfenced
from seqsift.errors import SeqsiftError

Readable: TypeAlias = str | os.PathLike[str] | IO[Any]

_GZIP_MAGIC = b"\x1f\x8b"
_OTHER_COMPRESSION = (".bz2", ".xz", ".zst", ".7z", ".zip", ".tar", ".tgz", ".tar.gz")
_ENDS_WITH_CR = re.compile(rb"[^\r\n]*+\r++(?!\n)")  # the first line, as old Mac programs save it


class Source:
    """Input that can be read more than once, and that names itself in errors."""

    encoding_advice = "Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."

    def __init__(self, file: Readable, encoding: str | None = None) -> None:
        self.encoding = encoding
        self._path: Path | None = None
        self._content = b""
        if isinstance(file, str) and file == "-":
            self.name, self._content = "standard input", sys.stdin.buffer.read()
        elif isinstance(file, str | os.PathLike):
            self.name, self._path = os.fspath(file), Path(file).expanduser()
            if self.name.lower().endswith(_OTHER_COMPRESSION):
                raise self.error("unpack it first. Only gzip is read directly.")
            if not self._path.is_file():  # a pipe can be read only once
                with self._reporting():
                    self._content, self._path = self._path.read_bytes(), None
        elif hasattr(file, "read"):
            self.name, content = str(getattr(file, "name", "the input")), file.read()
            if isinstance(content, str):
                content, self.encoding = content.encode(), "utf-8"
            self._content = content
        else:
            raise SeqsiftError(f"Expected a path or an open file, not {type(file).__name__}.")

    @property
    def extension(self) -> str:
        """In lower case, with no dot and no `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix[1:]

    def error(self, problem: str, line: int | None = None) -> SeqsiftError:
        return SeqsiftError(f"{self.name}: {problem}" if line is None else f"{self.name}, line {line}: {problem}")

    def line_at(self, position: int) -> int:
        """The line, from 1, of a position in `text`."""
        return self.text.count(b"\n", 0, position) + 1

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise self.error("the gzip data is cut short.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise self.error(f"the gzip data is damaged ({error}).") from None
        except OSError as error:
            raise self.error(f"{error.strerror or error}.") from None

    @contextmanager
    def open(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        """The bytes, decompressed as they are read."""
        with self._reporting(), self._path.open("rb") if self._path else io.BytesIO(self._content) as stream:
            compressed = stream.read(2) == _GZIP_MAGIC
            stream.seek(0)
            yield gzip.GzipFile(fileobj=stream) if compressed else stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def content(self) -> bytes:
        with self._reporting():
            content = self._path.read_bytes() if self._path else self._content
            return gzip.decompress(content) if content.startswith(_GZIP_MAGIC) else content

    @cached_property
    def text(self) -> bytes:
        """The content as valid UTF-8, without a byte-order mark or a Markdown fence around it."""
        content = self.content()
        if self.encoding or not content.isascii():
            try:
                content = content.decode(self.encoding or "utf-8").encode().removeprefix(codecs.BOM_UTF8)
                content = content.replace(b"\n" + codecs.BOM_UTF8, b"\n")  # where files were joined together
            except LookupError:
                raise SeqsiftError(f"Unknown text encoding {self.encoding!r}.") from None
            except UnicodeError as error:
                raise self._encoding_error(content, getattr(error, "start", 0)) from None
        if (zero := content.find(b"\0")) >= 0:
            raise self._encoding_error(content, zero)
        if _ENDS_WITH_CR.match(content):
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return unfenced(content)

    def refuse_fences(self, quoted: bool) -> None:
        """A fence could pass for data. `quoted` says whether a cell may span lines."""
        if (position := stray_fence(self.text, quoted)) is not None:
            raise self.error(
                "this is a Markdown fence, but not one around the whole file. Keep only the data.",
                self.line_at(position),
            )

    def _encoding_error(self, content: bytes, position: int) -> SeqsiftError:
        line = content.count(b"\n", 0, position) + 1
        return self.error(f"this is not {self.encoding or 'UTF-8'} text. {self.encoding_advice}", line)
