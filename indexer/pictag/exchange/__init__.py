"""Records, spreadsheets and sidecars for other programs, and labels files from them."""
