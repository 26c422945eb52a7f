"""Lists every RPC with its types, owner and access rule, read from the protos."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import peerage.internal.v1
import peerage.v1
from peerage.v1 import options_pb2


@dataclass(frozen=True, slots=True, eq=False)
class Method:
    service: str
    name: str
    owner: str
    request_type: type[Message]
    response_type: type[Message]
    streams: bool
    public: bool
    access: options_pb2.Access

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"


@cache
def all_methods() -> dict[str, Method]:
    """Returns every RPC by its path."""
    methods = [
        _describe(method, public=package is peerage.v1)
        for package in (peerage.v1, peerage.internal.v1)
        for module in _proto_modules(package)
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods
    ]
    return {method.path: method for method in methods}


def public_methods() -> list[Method]:
    return [method for method in all_methods().values() if method.public]


def _proto_modules(package: ModuleType) -> list[ModuleType]:
    names = [found.name for found in pkgutil.iter_modules(package.__path__)]
    return [importlib.import_module(f"{package.__name__}.{n}") for n in names if n.endswith("_pb2")]


def _describe(method: Any, *, public: bool) -> Method:
    service = method.containing_service
    return Method(
        service=service.full_name,
        name=method.name,
        owner=service.GetOptions().Extensions[options_pb2.owner],
        request_type=GetMessageClass(method.input_type),
        response_type=GetMessageClass(method.output_type),
        streams=method.server_streaming,
        public=public,
        access=method.GetOptions().Extensions[options_pb2.access],
    )
