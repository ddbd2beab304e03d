"""Knowing people by their faces: keeping names and groups in step, listing them, and correcting them."""
