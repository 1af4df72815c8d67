"""New somas and spines, drawn from a fitted clustering (S9, P7)."""
