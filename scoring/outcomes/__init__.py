"""How well the decisions turn out, estimated from whichever labels arrive."""
