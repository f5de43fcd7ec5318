"""What is known of the user: their own words, and their traits. Returns data; never prints."""
