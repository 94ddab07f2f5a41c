"""Assessment: which places and areas a map puts at risk, and how it compares with another."""
