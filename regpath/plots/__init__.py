"""Pictures of results. Each function takes and returns an axes, and imports matplotlib late."""
