"""The tagging service: from photos with words spelled out to their tags, for any index."""
