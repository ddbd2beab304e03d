"""The gallery and its JSON API."""
