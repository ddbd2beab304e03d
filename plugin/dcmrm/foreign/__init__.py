"""Working on an index that pictag did not make."""
