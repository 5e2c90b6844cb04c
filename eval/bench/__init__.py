"""What samplers cost: calls counted, and time measured."""
