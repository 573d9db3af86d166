"""Made-up ads, pages, boards and stores, of any size."""
