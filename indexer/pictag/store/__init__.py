"""A collection in the engine. No other package of pictag writes a request body or asks for a refresh."""
