"""The networks and decoders that the left-to-right methods share."""
