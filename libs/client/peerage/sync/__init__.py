"""The blocking client, generated from `peerage.aio` by `make stubs`."""
