"""Images in, from arrays and files, and whole files out."""
