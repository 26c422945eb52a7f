"""Compiles the public protos, and finds the comment on each thing that they define."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

# Importing it lets the options `access` and `owner` be parsed.
from peerage.v1 import options_pb2  # noqa: F401

_SKIPPED = "peerage/v1/options.proto"


@dataclass(frozen=True)
class Node:
    """A file, service, RPC, message, field, enum or value."""

    proto: Any
    file: FileDescriptorProto
    path: tuple[int, ...] = ()
    # Within the package, such as "ToolActivity.Call".
    name: str = ""

    @property
    def comment(self) -> str:
        places = self.file.source_code_info.location
        text = next(place.leading_comments for place in places if tuple(place.path) == self.path)
        return "\n".join(line.removeprefix(" ") for line in text.splitlines())

    @property
    def stem(self) -> str:
        return Path(self.file.name).stem

    def children(self, kind: str) -> list["Node"]:
        """`kind` is a repeated field of the descriptor, such as "method"."""
        number = self.proto.DESCRIPTOR.fields_by_name[kind].number
        prefix = f"{self.name}." if self.name else ""
        return [
            Node(child, self.file, (*self.path, number, index), prefix + child.name)
            for index, child in enumerate(getattr(self.proto, kind))
        ]

    def types(self) -> Iterator["Node"]:
        """The messages and enums within a file or a message, at any depth."""
        for message in self.children("nested_type" if self.path else "message_type"):
            yield message
            yield from message.types()
        yield from self.children("enum_type")


def compile_protos(root: Path) -> list[Node]:
    protos = sorted(root.glob("peerage/v1/*.proto"))
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "descriptors"
        options = f"-I{root}", "--include_source_info", f"--descriptor_set_out={output}"
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *protos], check=True)
        files = FileDescriptorSet.FromString(output.read_bytes()).file
    public = (file for file in files if file.name != _SKIPPED)
    return [Node(file, file) for file in sorted(public, key=lambda file: file.name)]
