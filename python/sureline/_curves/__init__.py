"""`Curves`: its arrays, measurements and exports."""
