"""Names of places and where they lie, offline. NOTICE credits the data, which `scripts/gazetteer.py` compiles."""
