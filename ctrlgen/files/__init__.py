"""Files: tables in and out, journals, weights, and models from Hugging Face."""
