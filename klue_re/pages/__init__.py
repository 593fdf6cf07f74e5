"""What people look at: the data inspection, the reports and the demo."""
