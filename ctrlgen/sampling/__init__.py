"""From noise to text: the guided reverse chain, repair and selection."""
