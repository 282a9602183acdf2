"""What follows from an estimate: decisions, certificates and learning curves."""
