"""Upkeep of an index: status, checks, backups, migration and deletion."""
