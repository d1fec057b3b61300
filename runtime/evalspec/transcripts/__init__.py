"""What an agent said and did, in any shape that we know, as one `Output`."""
