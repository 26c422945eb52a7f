"""Pagination by page number, as v3 has it."""

from collections.abc import Iterable
from typing import Annotated, Generic, TypeVar

from fastapi import Query, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from peerage.v1.paging_pb2 import PageRequest
from peerage_gateway.rest.fields import UpToHundred
from peerage_gateway.rest.route import reply

_T = TypeVar("_T")


class Page(TypedDict, Generic[_T]):
    items: list[_T]
    total: int
    page: int
    size: int
    pages: int


class PageQuery(BaseModel):
    page: int = Field(default=1, ge=1, le=10**9)
    size: UpToHundred = 50
    reverse: bool = False

    def request(self) -> PageRequest:
        skip = (self.page - 1) * self.size
        return PageRequest(size=self.size, skip=skip, reverse=self.reverse, count_total=True)

    def reply(self, items: Iterable[object], total: int) -> Response:
        pages = -(-total // self.size)
        return reply(
            Page(items=list(items), total=total, page=self.page, size=self.size, pages=pages)
        )


Paging = Annotated[PageQuery, Query()]
