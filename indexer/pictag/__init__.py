"""Tags a photo collection and makes it searchable."""
