"""The page of `ctrlgen play`. Only `page` and `server` need Gradio."""
