"""The reads that several services share. Each keeps to what its reader may see."""
