"""rpcs.md, and a page in rpcs/ for each proto file."""

from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import EnumDescriptorProto, FieldDescriptorProto

from peerage.v1 import options_pb2
from reference.markdown import first_sentence, page, prose, table
from reference.protos import Node, compile_protos

PACKAGE = ".peerage.v1."
INTRODUCTION = """\
These are all of Peerage's RPCs. Each links to its request and response fields, and to the keys that
may call it. [The API](api.md) shows how to call one over gRPC or as JSON, [Errors](rpcs/errors.md)
lists the reasons for which a call can fail, and the [glossary](glossary.md) defines the terms.

When [authentication](../guides/authentication.md) is on, an admin key can call every RPC. The Keys
column says which other kinds of key can. A key for one peer or one session reaches only its own
part of the workspace."""
KEYS = {
    options_pb2.ROLE_ADMIN: "an admin key",
    options_pb2.ROLE_WORKSPACE: "an admin key or the workspace's key",
    options_pb2.ROLE_ANY: "an admin key or any key within the workspace",
}

Types = dict[str, Node]


def rpc_pages(root: Path) -> dict[str, str]:
    files = compile_protos(root)
    types = {PACKAGE + node.name: node for file in files for node in file.types()}
    pages = {f"rpcs/{file.stem}.md": _file_page(file, types) for file in files}
    return {"rpcs.md": page("RPCs", "protos/peerage/v1", _index(files)), **pages}


def _index(files: list[Node]) -> Iterator[str]:
    yield INTRODUCTION
    for service in (service for file in files for service in file.children("service")):
        yield f"## {service.name}"
        yield prose(service.comment)
        rows = (
            (_link(rpc.proto.name, f"rpcs/{rpc.stem}.md"), _keys(rpc), first_sentence(rpc.comment))
            for rpc in service.children("method")
        )
        yield table(("RPC", "Keys", "Description"), rows)
    yield "## Shared types"
    shared = (file for file in files if not file.proto.service)
    yield "\n".join(f"- [{_title(file)}](rpcs/{file.stem}.md)" for file in shared)


def _file_page(file: Node, types: Types) -> str:
    parts, shown = ["This page is part of the [RPC reference](../rpcs.md)."], set()
    for service in file.children("service"):
        parts += [f"## {service.name}", prose(service.comment)]
        for rpc in service.children("method"):
            parts += _rpc(service, rpc, types)
            shown |= {rpc.proto.input_type, rpc.proto.output_type}
    others = [n for n in file.types() if PACKAGE + n.name not in shown and not _is_map_entry(n)]
    parts += ["## Types"] if others else []
    for node in others:
        parts += [f"### {node.name}", prose(node.comment), _members(node, types)]
    return page(_title(file), f"protos/{file.proto.name}", parts)


def _rpc(service: Node, rpc: Node, types: Types) -> Iterator[str]:
    yield f"### {rpc.proto.name}"
    yield prose(rpc.comment)
    stream = " The response is a stream." if rpc.proto.server_streaming else ""
    yield f"Its path is `/{PACKAGE[1:]}{service.name}/{rpc.proto.name}`.{stream} {_access(rpc)}"
    for message in (types[rpc.proto.input_type], types[rpc.proto.output_type]):
        yield f"#### {message.name}"
        yield prose(message.comment)
        yield _members(message, types) or "It has no fields."


def _keys(rpc: Node) -> str:
    access = rpc.proto.options.Extensions[options_pb2.access]
    if access.role != options_pb2.ROLE_WORKSPACE:
        return "admin only" if access.role == options_pb2.ROLE_ADMIN else "any"
    peer = ["peer"] if access.peer_field or access.session_members else []
    return ", ".join(["workspace", *peer, *(["session"] if access.session_field else [])])


def _access(rpc: Node) -> str:
    access = rpc.proto.options.Extensions[options_pb2.access]
    sentences = [f"Call it with {KEYS[access.role]}."]
    for_peer = [f"`{access.peer_field}` names that peer"] if access.peer_field else []
    for_peer += ["that peer is a member of the session"] if access.session_members else []
    if for_peer:
        sentences.append(f"A peer's key works if {', or if '.join(for_peer)}.")
    if access.session_field:
        sentences.append(f"A session's key works if `{access.session_field}` names that session.")
    return " ".join(sentences)


def _members(node: Node, types: Types) -> str:
    if isinstance(node.proto, EnumDescriptorProto):
        values = ((f"`{v.proto.name}`", prose(v.comment)) for v in node.children("value"))
        return table(("Value", "Description"), values)
    rows = (
        (f"`{field.proto.name}`", _labelled_type(field, node, types), prose(field.comment))
        for field in node.children("field")
    )
    oneofs = (_oneof(node, index, oneof) for index, oneof in enumerate(node.children("oneof_decl")))
    return "\n\n".join(filter(None, [table(("Field", "Type", "Description"), rows), *oneofs]))


def _oneof(message: Node, index: int, oneof: Node) -> str:
    """Empty for the oneof that protoc makes up around an optional field."""
    fields = (f for f in message.proto.field if f.HasField("oneof_index") and not f.proto3_optional)
    names = ", ".join(f"`{field.name}`" for field in fields if field.oneof_index == index)
    if not names:
        return ""
    about = prose(oneof.comment[:1].lower() + oneof.comment[1:])
    return f"At most one of {names} is set. Together they are `{oneof.proto.name}`: {about}"


def _labelled_type(field: Node, message: Node, types: Types) -> str:
    target = types.get(field.proto.type_name)
    if target and _is_map_entry(target):
        key, value = (_type(part, message, types) for part in target.proto.field)
        return f"map of {key} to {value}"
    name = _type(field.proto, message, types)
    if field.proto.label == FieldDescriptorProto.LABEL_REPEATED:
        return f"list of {name}"
    return f"optional {name}" if field.proto.proto3_optional else name


def _type(field: FieldDescriptorProto, message: Node, types: Types) -> str:
    if target := types.get(field.type_name):
        return _link(target.name, "" if target.stem == message.stem else f"{target.stem}.md")
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    return field.type_name.rpartition(".")[2] or scalar


def _is_map_entry(node: Node) -> bool:
    return bool(getattr(node.proto.options, "map_entry", False))


def _link(name: str, file: str) -> str:
    return f"[{name}]({file}#{name.lower().replace('.', '')})"


def _title(file: Node) -> str:
    return file.stem.replace("_", " ").capitalize()
