from metrics.parameter_fixtures import host, loopback, published  # noqa: F401
