"""Finding faces, comparing them, and grouping and naming them. Pictures and arrays in, arrays out."""
