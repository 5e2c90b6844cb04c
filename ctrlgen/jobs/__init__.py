"""From requests to results: what the command line and the page share."""
