"""One module for each family of image formats: its header, its metadata blocks and its pixels."""
