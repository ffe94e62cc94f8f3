"""Tables that ship with the package. The scripts in `tools/` make them."""
