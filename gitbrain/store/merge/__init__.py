"""Three-way merges that need no person. Each gives the same result whichever side makes it."""
