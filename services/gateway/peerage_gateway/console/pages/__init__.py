"""One module for each group of pages. `site` routes requests to them."""
