"""The cases that make_operators.py writes. Each function yields those of one family."""
