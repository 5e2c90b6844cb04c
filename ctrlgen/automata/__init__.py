"""From constraints to tables, and drawing and editing texts under them."""
