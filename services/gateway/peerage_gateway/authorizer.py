"""Authenticates, rate-limits and authorizes each call, then routes it to its service.

Every API passes through here: gRPC, JSON, REST, MCP, the console and the proxy.
"""

from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing
from typing import Any

from peerage_gateway.auth.keyring import Keyring
from peerage_gateway.auth.keys import calling_key
from peerage_gateway.auth.policy import AccessPolicy, redact_members
from peerage_gateway.auth.rate_limit import RateLimiter
from peerage_gateway.auth.tokens import Key
from peerage_gateway.overload import Capacities, Reservation, current_reservation, is_long
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.actor import set_actor
from peerage_runtime.rpc.client import RpcCaller
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.server import Headers


class Authorizer:
    def __init__(
        self,
        services: RpcCaller,
        own: RpcCaller,
        keyring: Keyring,
        policy: AccessPolicy,
        rates: RateLimiter,
        capacities: Capacities,
    ) -> None:
        self._services = services
        self._own = own
        self._keyring = keyring
        self._policy = policy
        self._rates = rates
        self._capacities = capacities

    async def admit(self, headers: Headers, size: int) -> Reservation:
        """Reserves capacity for a gRPC call.

        Over HTTP, `http_guard` does so before reading the body.
        """
        reservation = Reservation(self._capacities.calls, self._capacities.bodies)
        if size > SMALL_INPUT:  # A large request queues to be decoded.
            with ExitStack() as on_refusal:
                on_refusal.push(reservation)
                reservation.charge_to((await self.precheck(headers)).workspace)
                reservation.reserve_body(size)
                on_refusal.pop_all()
        current_reservation.set(reservation)
        return reservation

    async def call(self, method: Method, request: Any, headers: Headers) -> Any:
        key = await self._authorize(method, request, headers)
        if is_long(method, request):
            current_reservation.get().move_to(self._capacities.long_calls)
        reply = await self._owner_of(method).call(method, request)
        if "erasure" in reply.DESCRIPTOR.fields_by_name:  # An erasure can end keys.
            self._keyring.clear_cache(request.workspace_id)
        redact_members(key, reply)
        return reply

    async def stream(
        self, method: Method, request: Any, headers: Headers
    ) -> AsyncGenerator[Any, None]:
        await self._authorize(method, request, headers)
        current_reservation.get().move_to(self._capacities.long_calls)
        async with aclosing(self._owner_of(method).stream(method, request)) as replies:
            async for reply in replies:
                await self._keyring.identify(headers)  # A stream can outlast its key.
                yield reply

    async def precheck(self, headers: Headers) -> Key:
        """Checks the key and its rate limit, so that a call can be refused before it is read."""
        key = await self._keyring.identify(headers)
        self._rates.check(key.id)
        return key

    async def admit_completion(self, headers: Headers, seconds: float) -> Key:
        """Admits a proxied chat completion. It counts as one call, and as a long one."""
        key = await self._keyring.identify_despite_outage(headers, seconds)
        self._rates.spend(key.id)
        current_reservation.get().charge_to(key.workspace)
        current_reservation.get().move_to(self._capacities.long_calls)
        return key

    async def _authorize(self, method: Method, request: Any, headers: Headers) -> Key:
        key = await self._keyring.identify(headers)
        self._rates.spend(key.id)
        await self._policy.authorize(key, method, request)
        current_reservation.get().charge_to(key.workspace or getattr(request, "workspace_id", ""))
        calling_key.set(key)
        set_actor(key.id)
        return key

    def _owner_of(self, method: Method) -> RpcCaller:
        return self._own if method.owner == "gateway" else self._services
