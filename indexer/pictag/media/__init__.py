"""Finding photo files, decoding them and reading what their owners wrote about them."""
