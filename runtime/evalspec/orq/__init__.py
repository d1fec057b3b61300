"""What a suite keeps on orq.ai: its dataset, its judges and its Experiments."""
