"""The routes of the JSON API, each with the shape of its answer."""
