"""What any program needs: errors, dates, durable files and locks."""
