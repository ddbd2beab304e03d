"""The managed local OpenSearch node."""
