"""Sphinx settings for `make site`, which builds from the top of the repository."""

project = html_title = "Training Neural Networks"
author, copyright = "The course authors", "2027, the course authors"
root_doc = "site/index"
include_patterns = ["site/*.md", "site/*.rst", "docs/*.md", "notebooks/*.ipynb"]

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx-mathjax-offline"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks are stored executed
nb_render_markdown_format = "myst"
default_role = "code"  # `backticks` in docstrings
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": True, "home_page_in_toc": True}
html_extra_path = ["index.html"]
