"""The asynchronous client. `peerage.sync` is generated from it by `make stubs`."""
