"""Pictures of jaws, drawn without a display."""
