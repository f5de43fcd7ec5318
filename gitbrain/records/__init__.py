"""What a record is: its fields, its kinds, its file, and the secrets that stay out of it."""
