"""The report: one HTML file that works offline.

1. `stored.recent_history` reads what the page needs of a store.
2. `data.report_data` turns a history of runs into plain data, with each run's tables from `details`, and pass^k from
   `curves`.
3. `page.render` puts that data into one page with the styles and scripts in `assets`, which draw it in the browser.
"""
