"""Read the hosts' own transcripts. No format is stable, so whatever is not understood is passed over."""
