"""The processes that do heavy work and run visitors' SQL, so that the server stays free."""
