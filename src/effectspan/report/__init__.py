"""The report: one HTML file, made of the files in `assets` and the data of the runs."""
