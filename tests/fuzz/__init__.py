"""Seeded random problems, each of which must end in a verified answer or a clear error."""
