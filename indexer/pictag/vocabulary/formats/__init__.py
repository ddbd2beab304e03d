"""The kinds of lexicon file. Each module reads one into `Entries`, and writes words as one."""
