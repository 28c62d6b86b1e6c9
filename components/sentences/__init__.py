"""What a chart says, in words computed from its numbers."""
