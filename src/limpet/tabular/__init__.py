"""Tables: their features, the conditions on them, and the ways to draw rows."""
