"""The one object that scores, whichever source, sink and store are around it. It does no I/O."""
