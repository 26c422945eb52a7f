"""The one way in. Every view of the API passes each call through here."""

from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing
from typing import Any

from peerage_gateway.auth.keyring import Keyring
from peerage_gateway.auth.keys import calling_key
from peerage_gateway.auth.policy import Policy, withhold
from peerage_gateway.auth.rate_limit import RateLimiter
from peerage_gateway.auth.tokens import Key
from peerage_gateway.overload import Place, Rooms, current_place, is_long
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.actor import set_actor
from peerage_runtime.rpc.client import Dispatcher
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.server import Headers


class Gate:
    def __init__(
        self,
        backend: Dispatcher,
        own: Dispatcher,
        keyring: Keyring,
        policy: Policy,
        rates: RateLimiter,
        rooms: Rooms,
    ) -> None:
        self._backend = backend
        self._own = own
        self._keyring = keyring
        self._policy = policy
        self._rates = rates
        self._rooms = rooms

    async def admit(self, headers: Headers, size: int) -> Place:
        """For gRPC. Over HTTP the front door takes the place, before the body has come."""
        place = Place(self._rooms.calls, self._rooms.bodies)
        if size > SMALL_INPUT:  # It will wait its turn to be decoded.
            with ExitStack() as on_refusal:
                on_refusal.push(place)
                place.count_for((await self.screen(headers)).workspace)
                place.hold_body(size)
                on_refusal.pop_all()
        current_place.set(place)
        return place

    async def call(self, method: Method, request: Any, headers: Headers) -> Any:
        key = await self._authorize(method, request, headers)
        if is_long(method, request):
            current_place.get().move_to(self._rooms.long_calls)
        reply = await self._owner_of(method).call(method, request)
        if "erasure" in reply.DESCRIPTOR.fields_by_name:  # Keys go with what they are for.
            self._keyring.forget_checks(request.workspace_id)
        withhold(key, reply)
        return reply

    async def stream(
        self, method: Method, request: Any, headers: Headers
    ) -> AsyncGenerator[Any, None]:
        await self._authorize(method, request, headers)
        current_place.get().move_to(self._rooms.long_calls)
        async with aclosing(self._owner_of(method).stream(method, request)) as replies:
            async for reply in replies:
                await self._keyring.identify(headers)  # A stream can outlast its key.
                yield reply

    async def screen(self, headers: Headers) -> Key:
        """Refuses early, before a body is read, a caller whose every call would be refused."""
        key = await self._keyring.identify(headers)
        self._rates.check(key.id)
        return key

    async def admit_to_proxy(self, headers: Headers, seconds: float) -> Key:
        """A completion costs one call, and may wait long for its provider."""
        key = await self._keyring.identify_despite_outage(headers, seconds)
        self._rates.spend(key.id)
        current_place.get().count_for(key.workspace)
        current_place.get().move_to(self._rooms.long_calls)
        return key

    async def _authorize(self, method: Method, request: Any, headers: Headers) -> Key:
        key = await self._keyring.identify(headers)
        self._rates.spend(key.id)
        await self._policy.confine(key, method, request)
        current_place.get().count_for(key.workspace or getattr(request, "workspace_id", ""))
        calling_key.set(key)
        set_actor(key.id)
        return key

    def _owner_of(self, method: Method) -> Dispatcher:
        return self._own if method.owner == "gateway" else self._backend
